#include "matrix/generate/grammar.h"

#include <string.h>

#include "base/embedded.h"
#include "base/glob.h"
#include "base/text.h"
#include "matrix/suite/layer.h"

enum {
    SYMBOLS_MAX = 1000,
    WEIGHT_DEFAULT = 10,
    COUNT_MAX = 10000,
    PLAINEST_MAX_NODES = 100,
};

static const char name_letters[] = G_CSET_a_2_z "-";
static const char *const symbol_kinds[] = { "choice", "form" };
static const char *const effect_lists[] = { "denies", "asks", "withholds", "frees" };
static const char *const quotings[] = { "single", "double", NULL };
static const char *const twins[] = { "same", "stricter", NULL };

/* Beside these, a production may have any scenario key. */
static const struct toml_field production_fields[] = {
    { "text", TOML_STRING },
    { "weight", TOML_INTEGER },
    { "quote", TOML_STRING },
    { "twin", TOML_STRING },
    { "when", TOML_STRING | TOML_STRINGS },
    { "claim", TOML_STRING },
    { "gives", TOML_STRINGS },
    { "alone", TOML_BOOLEAN },
    { "denies", TOML_STRINGS },
    { "asks", TOML_STRINGS },
    { "withholds", TOML_STRINGS },
    { "frees", TOML_STRINGS },
    { "cells", TOML_INTEGER },
    { NULL, 0 },
};

static void production_free(void *data)
{
    struct production *production = data;
    g_free(production->id);
    g_ptr_array_unref(production->literals);
    g_strfreev(production->when);
    json_decref(production->keys);
    g_free(production);
}

static void symbol_free(void *symbol)
{
    g_ptr_array_unref(((struct symbol *)symbol)->productions);
    g_free(symbol);
}

void grammar_free(grammar *grammar)
{
    if (!grammar)
        return;
    g_ptr_array_unref(grammar->symbols);
    g_ptr_array_unref(grammar->files);
    json_decref(grammar->effects);
    json_decref(grammar->claims);
    json_decref(grammar->explained);
    g_free(grammar);
}

static struct symbol *find_symbol(const grammar *grammar, const char *name)
{
    for (size_t i = 0; i < grammar->symbols->len; i++) {
        struct symbol *symbol = grammar->symbols->pdata[i];
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    }
    return NULL;
}

/* Names become words of a cause, and holes are told from shell syntax by their letters. */
static bool check_members(const toml_file *file, json_t *table, unsigned types, GError **error)
{
    const char *name;
    json_t *member;
    json_object_foreach (table, name, member) {
        if (!*name || name[strspn(name, name_letters)])
            return toml_fail(file, table, name, error,
                             "the name '%s' may hold only lower-case letters and '-'", name);
        if (!toml_check_field(file, table, (struct toml_field){ name, types }, error))
            return false;
    }
    return true;
}

static bool check_claims(const toml_file *file, json_t *claims, GError **error)
{
    static const struct toml_field fields[] = {
        { "oracles", TOML_STRINGS | TOML_REQUIRED },
        { "promised", TOML_TABLE },
        { "disclaimed", TOML_TABLE },
        { NULL, 0 },
    };
    const char *name;
    json_t *claim;
    json_object_foreach (claims, name, claim) {
        if (!toml_check_table(file, claim, fields, error) ||
            !check_members(file, json_object_get(claim, "promised"), TOML_STRING, error) ||
            !check_members(file, json_object_get(claim, "disclaimed"), TOML_STRING, error))
            return false;
    }
    return true;
}

static bool declare_symbols(grammar *grammar, const toml_file *file, const char *kind,
                            GError **error)
{
    json_t *symbols = json_object_get(file->root, kind), *productions;
    bool is_choice = strcmp(kind, "choice") == 0;
    const char *name;
    json_object_foreach (symbols, name, productions) {
        const struct symbol *earlier = find_symbol(grammar, name);
        if ((earlier && earlier->is_choice != is_choice) || !strcmp(name, "n") ||
            !strcmp(name, "text"))
            return toml_fail(file, symbols, name, error,
                             "<%s> is taken by another kind of hole; use another name", name);
        if (grammar->symbols->len == SYMBOLS_MAX)
            return toml_fail(file, symbols, name, error, "a grammar may have at most %d symbols",
                             SYMBOLS_MAX);
        if (!check_members(file, productions, TOML_STRING | TOML_TABLE, error))
            return false;
        const struct symbol symbol = { name, grammar->symbols->len, is_choice,
                                       earlier ? NULL
                                               : g_ptr_array_new_with_free_func(production_free) };
        if (!earlier)
            g_ptr_array_add(grammar->symbols, g_memdup2(&symbol, sizeof symbol));
    }
    return true;
}

/* Reads all that productions can refer to. */
static bool declare(grammar *grammar, const toml_file *file, GError **error)
{
    static const struct toml_field fields[] = {
        { "choice", TOML_TABLE },
        { "form", TOML_TABLE },
        { "effect", TOML_TABLE },
        { "claim", TOML_TABLE },
        { "control", TOML_TABLE },
        { "explained", TOML_TABLE },
        { NULL, 0 },
    };
    json_t *effects = json_object_get(file->root, "effect");
    json_t *claims = json_object_get(file->root, "claim");
    json_t *explained = json_object_get(file->root, "explained");
    json_t *control = json_object_get(file->root, "control");
    if (!toml_check_table(file, file->root, fields, error) ||
        !check_members(file, effects, TOML_STRING, error) ||
        !check_members(file, explained, TOML_STRING, error) ||
        !check_members(file, claims, TOML_TABLE, error) || !check_claims(file, claims, error))
        return false;
    if (control &&
        (!layer_check(file, control, NULL, error) ||
         !toml_check_field(file, control,
                           (struct toml_field){ "command", TOML_STRING | TOML_REQUIRED }, error)))
        return false;
    json_object_update(grammar->effects, effects);
    json_object_update(grammar->claims, claims);
    json_object_update(grammar->explained, explained);
    grammar->control = control ?: grammar->control;
    for (size_t i = 0; i < G_N_ELEMENTS(symbol_kinds); i++) {
        if (!check_members(file, json_object_get(file->root, symbol_kinds[i]), TOML_TABLE, error) ||
            !declare_symbols(grammar, file, symbol_kinds[i], error))
            return false;
    }
    return true;
}

/* Checks that the key's strings are members of `known`. */
static bool check_names(const toml_file *file, const json_t *table, const char *key,
                        const json_t *known, GError **error)
{
    g_autofree const char **names = json_keys(known);
    return toml_check_choice(file, table, key, names, error);
}

static bool check_count(const toml_file *file, const json_t *table, const char *key, GError **error)
{
    json_int_t count = json_integer_value(json_object_get(table, key));
    return (count >= 0 && count <= COUNT_MAX) ||
           toml_fail(file, table, key, error, "'%s' must be from 0 to %d", key, COUNT_MAX);
}

static bool check_production(const grammar *grammar, const toml_file *file, const json_t *table,
                             GError **error)
{
    if (!layer_check(file, table, production_fields, error) ||
        !toml_check_choice(file, table, "quote", quotings, error) ||
        !toml_check_choice(file, table, "twin", twins, error) ||
        !check_names(file, table, "claim", grammar->claims, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(effect_lists); i++) {
        if (!check_names(file, table, effect_lists[i], grammar->effects, error))
            return false;
    }
    return check_count(file, table, "weight", error) && check_count(file, table, "cells", error);
}

/* Returns what is wrong with the text, or NULL. */
static char *split_at_holes(const grammar *grammar, struct production *production, const char *text)
{
    for (const char *at = text; (at = strchr(at, '<')); at++) {
        size_t length = strspn(at + 1, name_letters);
        if (length == 0 || at[length + 1] != '>' || g_str_has_prefix(at, "<n>"))
            continue;
        g_autofree char *name = g_strndup(at + 1, length);
        const struct symbol *hole = find_symbol(grammar, name);
        if (!hole)
            return g_strdup_printf("there is no <%s>; add [form.%s] or [choice.%s]", name, name,
                                   name);
        if (production->hole_count == PRODUCTION_MAX_HOLES)
            return g_strdup_printf("a text may have at most %d holes; move some into a new symbol",
                                   PRODUCTION_MAX_HOLES);
        production->holes[production->hole_count++] = hole;
        g_ptr_array_add(production->literals, g_strndup(text, (size_t)(at - text)));
        text = at + length + 2;
    }
    g_ptr_array_add(production->literals, g_strdup(text));
    return NULL;
}

/* From 1, or 0 if the key is absent. */
static unsigned place_among(const json_t *table, const char *key, const char *const *choices)
{
    for (unsigned i = 0; choices[i]; i++) {
        if (g_strcmp0(json_get_string(table, key), choices[i]) == 0)
            return i + 1;
    }
    return 0;
}

static struct production *production_new(const grammar *grammar, const struct symbol *symbol,
                                         const char *name, json_t *written)
{
    static const char *const own_keys[] = { "text", "weight", "quote", "twin", "when", "claim" };
    const json_t *weight = json_object_get(written, "weight");
    struct production *made = g_new(struct production, 1);
    *made = (struct production){
        .id = g_strconcat(symbol->name, ".", name, NULL),
        .symbol = symbol,
        .written = written,
        .is_guard = json_object_get(written, "denies") || json_object_get(written, "asks") ||
                    json_object_get(written, "withholds"),
        .literals = g_ptr_array_new_with_free_func(g_free),
        .weight = weight ? (unsigned)json_integer_value(weight) : WEIGHT_DEFAULT,
        .quoting = (enum quoting)place_among(written, "quote", quotings),
        .twin = (enum twin)place_among(written, "twin", twins),
        .when = json_to_strv(json_object_get(written, "when")),
        .claim = json_object_get(grammar->claims, json_get_string(written, "claim")),
        .keys = json_is_object(written) ? json_copy(written) : json_object(),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(own_keys); i++)
        json_object_del(made->keys, own_keys[i]);
    return made;
}

static gboolean have_one_id(const void *left, const void *right)
{
    return !strcmp(((const struct production *)left)->id, ((const struct production *)right)->id);
}

/* A production takes the place of an earlier one of its name. */
static bool define(const grammar *grammar, const toml_file *file, const struct symbol *symbol,
                   json_t *productions, GError **error)
{
    const char *name;
    json_t *written;
    json_object_foreach (productions, name, written) {
        if (json_is_object(written) && !check_production(grammar, file, written, error))
            return false;
        struct production *made = production_new(grammar, symbol, name, written);
        made->file = file;
        guint place = symbol->productions->len;
        bool replaces =
            g_ptr_array_find_with_equal_func(symbol->productions, made, have_one_id, &place);
        if (replaces)
            g_ptr_array_remove_index(symbol->productions, place);
        g_ptr_array_insert(symbol->productions, (gint)place, made);
        if (!replaces && made->weight == 0)
            return toml_fail(file, productions, name, error,
                             "there is no %s to take away; check its name", made->id);
        const char *text = json_string_value(written) ?: json_get_string(written, "text");
        g_autofree char *mistake = split_at_holes(grammar, made, text ?: "");
        if (mistake)
            return toml_fail(file, productions, name, error, "%s", mistake);
    }
    return true;
}

static bool define_all(const grammar *grammar, const toml_file *file, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(symbol_kinds); i++) {
        const char *name;
        json_t *productions;
        json_object_foreach (json_object_get(file->root, symbol_kinds[i]), name, productions) {
            if (!define(grammar, file, find_symbol(grammar, name), productions, error))
                return false;
        }
    }
    return true;
}

/* What the productions offer each other, as keys. */
struct offers {
    json_t *holes, *words;
};

static void gather_offers(const struct symbol *symbol, const struct offers *offers)
{
    for (size_t p = 0; p < symbol->productions->len; p++) {
        const struct production *production = symbol->productions->pdata[p];
        for (size_t i = 0; i < production->hole_count; i++) {
            if (production->holes[i] != symbol)
                json_object_set(offers->holes, production->holes[i]->name, json_true());
        }
        g_auto(GStrv) given = json_to_strv(json_object_get(production->keys, "gives"));
        for (char **word = given; *word; word++)
            json_object_set(offers->words, *word, json_true());
    }
}

static bool check_drawn(const struct symbol *symbol, const struct offers *offers, GError **error)
{
    g_autofree const char **holes = json_keys(offers->holes);
    g_autofree const char **words = json_keys(offers->words);
    for (size_t p = 0; p < symbol->productions->len; p++) {
        const struct production *production = symbol->productions->pdata[p];
        const toml_file *file = production->file;
        if (embedded_find(file->path))
            continue;
        g_autofree char *hint =
            g_strv_contains(holes, symbol->name) ? NULL : text_suggest(symbol->name, holes);
        if (hint)
            return toml_fail(file, json_object_get(file->root, symbol_kinds[!symbol->is_choice]),
                             symbol->name, error, "no text has the hole <%s>; %s", symbol->name,
                             hint);
        /* Any other word may be the name of a target. */
        for (char **word = production->when; *word; word++) {
            const char *meant = g_strv_contains(words, *word) ? NULL : text_nearest(*word, words);
            if (meant)
                return toml_fail(file, production->written, "when", error,
                                 "nothing gives '%s'; did you mean '%s'?", *word, meant);
        }
    }
    return true;
}

/* A slip in a name would leave out, in silence, just what its writer wanted tried. */
static bool check_all_drawn(const grammar *grammar, GError **error)
{
    g_autoptr(json_t) holes = json_pack("{s:b, s:b}", "settings", true, "call", true);
    g_autoptr(json_t) words = json_object();
    const struct offers offers = { holes, words };
    for (size_t i = 0; i < grammar->symbols->len; i++)
        gather_offers(grammar->symbols->pdata[i], &offers);
    for (size_t i = 0; i < grammar->symbols->len; i++) {
        if (!check_drawn(grammar->symbols->pdata[i], &offers, error))
            return false;
    }
    return true;
}

grammar *grammar_new(GPtrArray *additions, GError **error)
{
    g_autoptr(grammar) made = g_new(grammar, 1);
    *made = (grammar){ .files = additions ?: g_ptr_array_new(),
                       .symbols = g_ptr_array_new_with_free_func(symbol_free),
                       .effects = json_object(),
                       .claims = json_object(),
                       .explained = json_object() };
    g_ptr_array_set_free_func(made->files, (GDestroyNotify)toml_free);
    gint built_in = 0;
    for (const struct embedded_file *each = embedded_files; each->path; each++) {
        if (!g_str_has_prefix(each->path, "cases/grammar/"))
            continue;
        toml_file *file = toml_parse(each->path, each->text, each->size, error);
        if (!file)
            return NULL;
        g_ptr_array_insert(made->files, built_in++, file);
    }
    for (size_t i = 0; i < made->files->len; i++) {
        if (!declare(made, made->files->pdata[i], error))
            return NULL;
    }
    for (size_t i = 0; i < made->files->len; i++) {
        if (!define_all(made, made->files->pdata[i], error))
            return NULL;
    }
    made->settings = find_symbol(made, "settings");
    made->call = find_symbol(made, "call");
    return check_all_drawn(made, error) ? g_steal_pointer(&made) : NULL;
}

const char *grammar_name_effect(const grammar *grammar, const char *word)
{
    const char *name;
    json_t *glob;
    json_object_foreach (grammar->effects, name, glob) {
        if (glob_match(json_string_value(glob), word))
            return name;
    }
    return NULL;
}

bool production_applies(const struct production *production, const char *const *words)
{
    bool holds = !production->when[0];
    for (char **word = production->when; *word; word++)
        holds |= g_strv_contains(words, *word);
    return holds && production->weight > 0 && !production->is_unfit;
}

struct grounding {
    palette *palette;
    const char *const *words;
    size_t *sizes; /* of each symbol's plainest derivation; 0 if none is known */
    bool *visited;
};

/* Finds the symbol's first production that comes to an end, and returns its size. */
static size_t ground(const struct grounding *grounding, const struct symbol *symbol)
{
    size_t *known = &grounding->sizes[symbol->index];
    if (grounding->visited[symbol->index])
        return *known;
    grounding->visited[symbol->index] = true;
    for (size_t i = 0; !*known && i < symbol->productions->len; i++) {
        struct production *production = symbol->productions->pdata[i];
        size_t size = production_applies(production, grounding->words);
        for (size_t hole = 0; size && hole < production->hole_count; hole++) {
            size_t part = ground(grounding, production->holes[hole]);
            size = part && size + part <= PLAINEST_MAX_NODES ? size + part : 0;
        }
        grounding->palette->plainest->pdata[symbol->index] = size ? production : NULL;
        *known = size;
    }
    return *known;
}

palette *palette_new(const grammar *grammar, const char *const *words)
{
    const GPtrArray *symbols = grammar->symbols;
    palette *made = g_new(palette, 1);
    *made = (palette){ g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                       g_ptr_array_new() };
    g_ptr_array_set_size(made->plainest, (gint)symbols->len);
    g_autofree size_t *sizes = g_new0(size_t, symbols->len);
    for (size_t i = 0; i < symbols->len; i++) {
        /* A symbol may have failed only because it leads back to one that was being visited. */
        g_autofree bool *visited = g_new0(bool, symbols->len);
        ground(&(struct grounding){ made, words, sizes, visited }, symbols->pdata[i]);
    }
    for (size_t i = 0; i < symbols->len; i++) {
        const GPtrArray *productions = ((const struct symbol *)symbols->pdata[i])->productions;
        GPtrArray *usable = g_ptr_array_new();
        for (size_t p = 0; sizes[i] && p < productions->len; p++) {
            struct production *production = productions->pdata[p];
            bool ends = production_applies(production, words);
            for (size_t hole = 0; hole < production->hole_count; hole++)
                ends &= sizes[production->holes[hole]->index] > 0;
            if (ends)
                g_ptr_array_add(usable, production);
        }
        g_ptr_array_add(made->usable, usable);
    }
    return made;
}

void palette_free(palette *palette)
{
    if (!palette)
        return;
    g_ptr_array_unref(palette->usable);
    g_ptr_array_unref(palette->plainest);
    g_free(palette);
}
