#include "matrix/generate/derivation.h"

#include <string.h>

/* They matter only for a grammar that would otherwise grow without end. */
enum {
    DRAWS_MAX = 100,
    TEXT_MAX_BYTES = 64 * 1024,
};

derivation *derivation_ref(derivation *tree)
{
    return g_rc_box_acquire(tree);
}

static void clear(void *data)
{
    derivation *tree = data;
    for (size_t i = 0; i < tree->production->hole_count; i++)
        derivation_unref(tree->children[i]);
    g_free(tree->key);
}

void derivation_unref(derivation *tree)
{
    if (tree)
        g_rc_box_release_full(tree, clear);
}

/* Takes the parts' children. */
static derivation *assemble(derivation parts)
{
    GString *key = g_string_new(parts.production->id);
    for (size_t i = 0; i < parts.production->hole_count; i++)
        g_string_append(g_string_append_c(key, ' '), parts.children[i]->key);
    parts.key = g_string_free(key, FALSE);
    return g_rc_box_dup(sizeof parts, &parts);
}

/* Takes the child. */
static derivation *with_child(const derivation *tree, size_t place, derivation *child)
{
    derivation parts = { .production = tree->production };
    for (size_t i = 0; i < tree->production->hole_count; i++)
        parts.children[i] = i == place ? child : derivation_ref(tree->children[i]);
    return assemble(parts);
}

guint64 dice_roll(struct dice *dice, guint64 sides)
{
    guint64 mixed = dice->state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return (mixed ^ (mixed >> 31)) % sides;
}

struct growth {
    const palette *palette;
    struct dice *dice;
    size_t draws_left; /* with none, every symbol gets its plainest production */
    derivation *spares[1 + PRODUCTION_MAX_HOLES]; /* each fills the first hole that it fits */
};

static const struct production *plainest(const palette *palette, const struct symbol *symbol)
{
    return palette->plainest->pdata[symbol->index];
}

/* A form's plainest production is no change, and so is never drawn. */
static guint64 weight_of(const palette *palette, const struct production *production)
{
    bool is_drawn =
        production->symbol->is_choice || production != plainest(palette, production->symbol);
    return is_drawn ? production->weight : 0;
}

static guint64 total_weight(const palette *palette, const struct symbol *symbol)
{
    const GPtrArray *usable = palette->usable->pdata[symbol->index];
    guint64 total = 0;
    for (size_t i = 0; i < usable->len; i++)
        total += weight_of(palette, usable->pdata[i]);
    return total;
}

/* The production that a roll below the symbol's total weight falls on. */
static const struct production *landing(const palette *palette, const struct symbol *symbol,
                                        guint64 roll)
{
    void *const *production = ((const GPtrArray *)palette->usable->pdata[symbol->index])->pdata;
    for (; roll >= weight_of(palette, *production); production++)
        roll -= weight_of(palette, *production);
    return *production;
}

static derivation *grow(struct growth *growth, const struct symbol *symbol);

static derivation *fill(struct growth *growth, const struct production *production)
{
    derivation parts = { .production = production };
    for (size_t i = 0; i < production->hole_count; i++)
        parts.children[i] = grow(growth, production->holes[i]);
    return assemble(parts);
}

static derivation *grow(struct growth *growth, const struct symbol *symbol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(growth->spares); i++) {
        if (growth->spares[i] && growth->spares[i]->production->symbol == symbol)
            return derivation_ref(g_steal_pointer(&growth->spares[i]));
    }
    const palette *palette = growth->palette;
    if (!symbol->is_choice || growth->draws_left == 0)
        return fill(growth, plainest(palette, symbol));
    growth->draws_left--;
    guint64 roll = dice_roll(growth->dice, total_weight(palette, symbol));
    return fill(growth, landing(palette, symbol, roll));
}

/* The production over the tree's children, or around `whole`, wherever they fit. That may be NULL.
 */
static derivation *replace(struct growth *growth, const derivation *tree, derivation *whole,
                           const struct production *production)
{
    growth->spares[0] = whole;
    memcpy(growth->spares + 1, tree->children, sizeof tree->children);
    return fill(growth, production);
}

static guint64 own_changes(const palette *palette, const derivation *tree)
{
    const struct symbol *symbol = tree->production->symbol;
    return symbol->is_choice ? 0 : total_weight(palette, symbol);
}

/* The weight of every change that could be made anywhere in the tree. */
static guint64 all_changes(const palette *palette, const derivation *tree)
{
    guint64 total = own_changes(palette, tree);
    for (size_t i = 0; i < tree->production->hole_count; i++)
        total += all_changes(palette, tree->children[i]);
    return total;
}

static derivation *change(struct growth *growth, derivation *tree, guint64 roll)
{
    const palette *palette = growth->palette;
    if (roll < own_changes(palette, tree))
        return replace(growth, tree, tree, landing(palette, tree->production->symbol, roll));
    roll -= own_changes(palette, tree);
    size_t place = 0;
    for (guint64 below; roll >= (below = all_changes(palette, tree->children[place])); place++)
        roll -= below;
    return with_child(tree, place, change(growth, tree->children[place], roll));
}

derivation *derivation_draw(const palette *palette, const struct symbol *symbol, size_t changes,
                            struct dice *dice)
{
    struct growth growth = { palette, dice, .draws_left = DRAWS_MAX };
    derivation *tree = grow(&growth, symbol);
    for (guint64 total; changes > 0 && (total = all_changes(palette, tree)) > 0; changes--) {
        g_autoptr(derivation) before = tree;
        tree = change(&growth, before, dice_roll(dice, total));
    }
    return tree;
}

static void quote(GString *text, enum quoting quoting)
{
    static const char *const escapes[][2] = {
        { "\\", "\\\\" }, { "\"", "\\\"" }, { "$", "\\$" }, { "`", "\\`" }
    };
    if (quoting == QUOTING_NONE)
        return;
    if (quoting == QUOTING_SINGLE)
        g_string_replace(text, "'", "'\\''", 0);
    for (size_t i = 0; quoting == QUOTING_DOUBLE && i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(text, escapes[i][0], escapes[i][1], 0);
    char mark = quoting == QUOTING_SINGLE ? '\'' : '"';
    g_string_append_c(g_string_prepend_c(text, mark), mark);
}

struct filling {
    const char *text, *number;
};

static json_t *fill_string(const char *written, struct filling filling)
{
    g_autoptr(GString) filled = g_string_new(written);
    g_string_replace(filled, "<text>", filling.text, 1);
    g_string_replace(filled, "<n>", filling.number, 0);
    return json_string_lossy(filled->str, filled->len);
}

/* Returns the value, filled in, as it is after it has been added to `old`, which may be NULL. */
static json_t *gather(json_t *old, json_t *value, struct filling filling)
{
    if (json_is_string(value))
        return fill_string(json_string_value(value), filling);
    if (json_is_array(value)) {
        json_t *list = json_is_array(old) ? json_incref(old) : json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(list, gather(NULL, json_array_get(value, i), filling));
        return list;
    }
    if (!json_is_object(value))
        return json_incref(value);
    json_t *table = json_is_object(old) ? json_incref(old) : json_object(), *member;
    const char *written;
    json_object_foreach (value, written, member) {
        g_autoptr(json_t) filled = fill_string(written, filling);
        const char *key = json_string_value(filled);
        json_object_set_new(table, key, gather(json_object_get(table, key), member, filling));
    }
    return table;
}

static GString *render(const derivation *tree, const char *number, json_t *keys)
{
    const struct production *production = tree->production;
    GString *text = g_string_new(production->literals->pdata[0]);
    for (size_t i = 0; i < production->hole_count; i++) {
        g_autoptr(GString) part = render(tree->children[i], number, keys);
        g_string_append(g_string_append(text, part->str), production->literals->pdata[i + 1]);
    }
    quote(text, production->quoting);
    g_string_truncate(text, TEXT_MAX_BYTES);
    json_decref(gather(keys, production->keys, (struct filling){ text->str, number }));
    return text;
}

void derivation_render(const derivation *tree, size_t number, json_t *keys)
{
    g_autofree char *word = g_strdup_printf("n%zu", number);
    g_string_free(render(tree, word, keys), TRUE);
}

void derivation_features(const derivation *tree, GPtrArray *productions)
{
    const struct production *production = tree->production;
    if (production != production->symbol->productions->pdata[0])
        g_ptr_array_add(productions, (void *)production);
    for (size_t i = 0; i < production->hole_count; i++)
        derivation_features(tree->children[i], productions);
}

void derivation_plain_guards(const derivation *tree, GPtrArray *productions)
{
    const struct production *production = tree->production;
    if (production->is_guard && production == production->symbol->productions->pdata[0])
        g_ptr_array_add(productions, (void *)production);
    for (size_t i = 0; i < production->hole_count; i++)
        derivation_plain_guards(tree->children[i], productions);
}

/* The plainest production over the tree's own children, as far as they fit. */
static derivation *flatten(const palette *palette, const derivation *tree)
{
    return replace(&(struct growth){ .palette = palette }, tree, NULL,
                   plainest(palette, tree->production->symbol));
}

/* A tree that was drawn for other settings may have symbols that this palette cannot derive. */
static bool can_flatten(const palette *palette, const derivation *tree)
{
    const struct production *first = plainest(palette, tree->production->symbol);
    return first && first != tree->production;
}

derivation *derivation_twin(const palette *palette, derivation *tree, enum twin twin)
{
    g_autoptr(derivation) result = derivation_ref(tree);
    /* Quotes within quotes need escapes, and an agent may rightly be warier of those. */
    size_t open_holes = tree->production->quoting ? 0 : tree->production->hole_count;
    for (size_t i = 0; i < open_holes; i++) {
        g_autoptr(derivation) child = derivation_twin(palette, tree->children[i], twin);
        g_autoptr(derivation) before = result;
        result = child == tree->children[i] ? derivation_ref(before)
                                            : with_child(before, i, g_steal_pointer(&child));
    }
    if (tree->production->twin != twin || !can_flatten(palette, tree))
        return g_steal_pointer(&result);
    /* A production that stands around a tree of its own symbol is taken off it. */
    for (size_t i = 0; i < tree->production->hole_count; i++) {
        if (tree->production->holes[i] == tree->production->symbol)
            return derivation_ref(result->children[i]);
    }
    return flatten(palette, result);
}

/* For each part of the tree, the symbol's plainest derivation that keeps just that part. */
static void add_grafts(const palette *palette, const derivation *tree, const struct symbol *symbol,
                       GPtrArray *found)
{
    for (size_t i = 0; i < tree->production->hole_count; i++) {
        g_ptr_array_add(found,
                        grow(&(struct growth){ palette, .spares = { tree->children[i] } }, symbol));
        add_grafts(palette, tree->children[i], symbol, found);
    }
}

static GPtrArray *list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)derivation_unref);
}

/* Each has fewer productions that are not the plainest, so that shrinking comes to an end. */
static GPtrArray *single_steps(const palette *palette, const derivation *tree)
{
    GPtrArray *steps = list_new();
    if (can_flatten(palette, tree)) {
        add_grafts(palette, tree, tree->production->symbol, steps);
        g_ptr_array_add(steps, flatten(palette, tree));
    }
    for (size_t i = 0; i < tree->production->hole_count; i++) {
        g_autoptr(GPtrArray) below = single_steps(palette, tree->children[i]);
        for (size_t s = 0; s < below->len; s++)
            g_ptr_array_add(steps, with_child(tree, i, derivation_ref(below->pdata[s])));
    }
    return steps;
}

static int count_features(const derivation *tree)
{
    g_autoptr(GPtrArray) features = g_ptr_array_new();
    derivation_features(tree, features);
    return (int)features->len;
}

static int compare_features(const void *left, const void *right)
{
    return count_features(*(derivation *const *)left) - count_features(*(derivation *const *)right);
}

GPtrArray *derivation_reductions(const palette *palette, derivation *tree, size_t enough)
{
    GPtrArray *found = list_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t next = 0; tree;
         tree = next < found->len && found->len < enough ? found->pdata[next++] : NULL) {
        g_autoptr(GPtrArray) steps = single_steps(palette, tree);
        for (size_t i = 0; i < steps->len; i++) {
            derivation *step = steps->pdata[i];
            if (!g_hash_table_contains(seen, step->key) && g_hash_table_add(seen, step->key))
                g_ptr_array_add(found, derivation_ref(step));
        }
    }
    g_ptr_array_sort(found, compare_features);
    return found;
}
