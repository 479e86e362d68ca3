#include "matrix/suite/selector.h"

#include <string.h>

#include "base/glob.h"
#include "base/text.h"

/* Bounds the work of one match, which terms built on terms could otherwise double at each step. */
enum {
    SELECTOR_MAX_TESTS = 10000
};

struct selector {
    enum {
        SELECTOR_VALUES, /* the axis has one of the admitted values */
        SELECTOR_ALL,
        SELECTOR_ANY,
        SELECTOR_NONE,
    } kind;
    size_t axis;
    GHashTable *admitted; /* of indexes */
    GPtrArray *parts;
    size_t tests;
    bool names_trait;
};

struct vocabulary {
    const GPtrArray *axes;
    GHashTable *words; /* to selectors */
    GPtrArray *owned;
};

static void selector_free(void *data)
{
    struct selector *selector = data;
    g_clear_pointer(&selector->admitted, g_hash_table_unref);
    g_clear_pointer(&selector->parts, g_ptr_array_unref);
    g_free(selector);
}

static struct selector *selector_new(vocabulary *vocabulary, struct selector shape)
{
    struct selector *selector = g_memdup2(&shape, sizeof shape);
    selector->tests = 1;
    if (shape.kind == SELECTOR_VALUES)
        selector->admitted = g_hash_table_new(NULL, NULL);
    else
        selector->parts = g_ptr_array_new();
    g_ptr_array_add(vocabulary->owned, selector);
    return selector;
}

static void add_part(struct selector *whole, const struct selector *part)
{
    g_ptr_array_add(whole->parts, (void *)part);
    whole->tests += part->tests;
    whole->names_trait |= part->names_trait;
}

bool selector_matches(const struct selector *selector, const struct point *point)
{
    if (selector->kind == SELECTOR_VALUES)
        return g_hash_table_contains(selector->admitted,
                                     GSIZE_TO_POINTER(point->at[selector->axis]));
    for (size_t i = 0; i < selector->parts->len; i++) {
        if (selector_matches(selector->parts->pdata[i], point) != (selector->kind == SELECTOR_ALL))
            return selector->kind == SELECTOR_ANY;
    }
    return selector->kind != SELECTOR_ANY;
}

bool selector_names_trait(const struct selector *selector)
{
    return selector->names_trait;
}

/* With no parts, "all" holds everywhere and "any" nowhere. */
static void add_traits(vocabulary *vocabulary, const toml_file *file, const char *const *held)
{
    const char *name;
    json_t *trait;
    json_object_foreach (json_object_get(file->root, "trait"), name, trait) {
        const struct selector shape = { .kind = g_strv_contains(held, name) ? SELECTOR_ALL
                                                                            : SELECTOR_ANY,
                                        .names_trait = true };
        if (!g_hash_table_contains(vocabulary->words, name))
            g_hash_table_insert(vocabulary->words, (char *)name, selector_new(vocabulary, shape));
    }
}

static void add_tag(vocabulary *vocabulary, const char *tag, size_t axis_index, size_t value_index)
{
    struct selector *word = g_hash_table_lookup(vocabulary->words, tag);
    if (!word) {
        word = selector_new(vocabulary, (struct selector){ .kind = SELECTOR_ANY });
        g_hash_table_insert(vocabulary->words, (char *)tag, word);
    }
    struct selector *last = word->parts->len ? word->parts->pdata[word->parts->len - 1] : NULL;
    if (!last || last->axis != axis_index) {
        last = selector_new(vocabulary,
                            (struct selector){ .kind = SELECTOR_VALUES, .axis = axis_index });
        add_part(word, last);
    }
    g_hash_table_add(last->admitted, GSIZE_TO_POINTER(value_index));
}

static bool add_term(vocabulary *vocabulary, const toml_file *file, const json_t *terms,
                     const char *name, GError **error)
{
    static const struct toml_field fields[] = {
        { "about", TOML_STRING | TOML_REQUIRED },
        { "any", TOML_TABLES | TOML_REQUIRED },
        { NULL, 0 },
    };
    const json_t *table = json_object_get(terms, name);
    if (!toml_check_field(file, terms, (struct toml_field){ name, TOML_TABLE }, error) ||
        !toml_check_table(file, table, fields, error))
        return false;
    if (g_hash_table_contains(vocabulary->words, name))
        return toml_fail(file, terms, name, error, "'%s' is already a tag, a trait or a term",
                         name);

    struct selector *term = selector_new(vocabulary, (struct selector){ .kind = SELECTOR_ANY });
    const json_t *alternatives = json_object_get(table, "any");
    for (size_t i = 0; i < json_array_size(alternatives); i++) {
        const struct selector *alternative =
            selector_compile(vocabulary, file, json_array_get(alternatives, i), error);
        if (!alternative)
            return false;
        add_part(term, alternative);
    }
    g_hash_table_insert(vocabulary->words, (char *)name, term);
    return true;
}

vocabulary *vocabulary_new(const GPtrArray *axes, const GPtrArray *files, const char *const *traits,
                           GError **error)
{
    g_autoptr(vocabulary) created = g_new(vocabulary, 1);
    *created = (vocabulary){ axes, g_hash_table_new(g_str_hash, g_str_equal),
                             g_ptr_array_new_with_free_func(selector_free) };
    for (size_t a = 0; a < axes->len; a++) {
        const axis *each = axes->pdata[a];
        for (size_t v = 0; v < each->values->len; v++) {
            const json_t *tags = json_object_get(axis_value(each, v)->table, "tags");
            for (size_t t = 0; t < json_array_size(tags); t++)
                add_tag(created, json_string_value(json_array_get(tags, t)), a, v);
        }
    }
    for (size_t i = 0; i < files->len; i++) {
        const toml_file *file = files->pdata[i];
        add_traits(created, file, traits);
        json_t *terms = json_object_get(file->root, "term");
        const char *name;
        json_t *term;
        json_object_foreach (terms, name, term) {
            if (!add_term(created, file, terms, name, error))
                return NULL;
        }
    }
    return g_steal_pointer(&created);
}

void vocabulary_free(vocabulary *vocabulary)
{
    if (!vocabulary)
        return;
    g_hash_table_unref(vocabulary->words);
    g_ptr_array_unref(vocabulary->owned);
    g_free(vocabulary);
}

static const struct selector *compile_words(vocabulary *vocabulary, const toml_file *file,
                                            const json_t *table, const char *key, GError **error)
{
    struct selector shape = { .kind = strcmp(key, "is") == 0 ? SELECTOR_ALL : SELECTOR_NONE };
    struct selector *selector = selector_new(vocabulary, shape);
    g_auto(GStrv) names = json_to_strv(json_object_get(table, key));
    for (size_t i = 0; names[i]; i++) {
        const struct selector *word = g_hash_table_lookup(vocabulary->words, names[i]);
        if (!word) {
            g_autofree const char **known =
                (const char **)g_hash_table_get_keys_as_array(vocabulary->words, NULL);
            g_autofree char *hint = text_suggest(names[i], known);
            toml_fail(file, table, key, error, "'%s' is no tag, and no term defined above; %s",
                      names[i], hint);
            return NULL;
        }
        add_part(selector, word);
    }
    return selector;
}

static bool admit(struct selector *selector, const axis *axis, const char *glob)
{
    const struct axis_value *exact = axis_find(axis, glob);
    if (exact) {
        g_hash_table_add(selector->admitted, GSIZE_TO_POINTER(exact - axis_value(axis, 0)));
        return true;
    }
    bool found = false;
    for (size_t i = 0; i < axis->values->len; i++) {
        if (glob_match(glob, axis_value(axis, i)->name)) {
            g_hash_table_add(selector->admitted, GSIZE_TO_POINTER(i));
            found = true;
        }
    }
    return found;
}

static const struct selector *compile_values(vocabulary *vocabulary, const toml_file *file,
                                             const json_t *table, size_t axis_index, GError **error)
{
    const axis *axis = vocabulary->axes->pdata[axis_index];
    struct selector *selector =
        selector_new(vocabulary, (struct selector){ .kind = SELECTOR_VALUES, .axis = axis_index });
    g_auto(GStrv) globs = json_to_strv(json_object_get(table, axis->name));
    for (size_t i = 0; globs[i]; i++) {
        if (!admit(selector, axis, globs[i])) {
            g_autofree char *hint = axis_suggest(axis, globs[i]);
            toml_fail(file, table, axis->name, error, "there is no %s '%s'; %s", axis->name,
                      globs[i], hint);
            return NULL;
        }
    }
    return selector;
}

const struct selector *selector_compile(vocabulary *vocabulary, const toml_file *file,
                                        const json_t *table, GError **error)
{
    size_t axis_count = vocabulary->axes->len;
    struct toml_field fields[AXES_MAX + 3] = { 0 };
    for (size_t i = 0; i < axis_count + 2; i++) {
        const char *word_key = i == axis_count ? "is" : "not";
        fields[i].key = i < axis_count ? ((axis *)vocabulary->axes->pdata[i])->name : word_key;
        fields[i].types = TOML_STRING | TOML_STRINGS;
    }
    if (table && !toml_check_table(file, table, fields, error))
        return NULL;

    struct selector *selector = selector_new(vocabulary, (struct selector){ .kind = SELECTOR_ALL });
    for (size_t i = 0; fields[i].key; i++) {
        if (!json_object_get(table, fields[i].key))
            continue;
        const struct selector *part =
            i < axis_count ? compile_values(vocabulary, file, table, i, error)
                           : compile_words(vocabulary, file, table, fields[i].key, error);
        if (!part)
            return NULL;
        add_part(selector, part);
    }
    if (selector->tests > SELECTOR_MAX_TESTS) {
        toml_fail(file, table, NULL, error,
                  "its terms unfold into more than %d tests; simplify them", SELECTOR_MAX_TESTS);
        return NULL;
    }
    return selector;
}
