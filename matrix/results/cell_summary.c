#include "matrix/results/cell_summary.h"

#include <stdint.h>
#include <string.h>

enum {
    ABBREVIATED_MAX_VALUES = 32
};

/* The cells whose ids have the same suite and number of parts, as points in a grid. */
struct family {
    size_t parts;
    GPtrArray *results;
    GArray *points;      /* of guint, `parts` for each result */
    guint *run_ends;     /* like points: the next result to differ in that part or an earlier one */
    GPtrArray **names;   /* by part: the values seen */
    GHashTable **places; /* by part: from value to index + 1 */
};

struct position {
    const struct family *family;
    size_t index;
};

struct cell_summary {
    GPtrArray *families;
    GHashTable *positions; /* by result */
    bool are_all;
};

enum membership {
    OUTSIDER,
    UNCOVERED,
    COVERED,
};

/* The search for one group. */
struct search {
    const struct family *family;
    GHashTable *memberships; /* by result */
    bool **chosen;           /* by part, then by value */
    const guint *seed;       /* the point that the group grows from */
    bool *widened;           /* by part: it has more than the seed's value */
    bool *varies;            /* by part: the members do not all have one value */
};

static void family_free(void *data)
{
    struct family *family = data;
    for (size_t part = 0; part < family->parts; part++) {
        g_ptr_array_unref(family->names[part]);
        g_hash_table_unref(family->places[part]);
    }
    g_free(family->run_ends);
    g_free(family->names);
    g_free(family->places);
    g_ptr_array_unref(family->results);
    g_array_unref(family->points);
    g_free(family);
}

static struct family *family_new(size_t parts)
{
    struct family *family = g_new(struct family, 1);
    *family =
        (struct family){ parts, g_ptr_array_new(),         g_array_new(FALSE, FALSE, sizeof(guint)),
                         NULL,  g_new(GPtrArray *, parts), g_new(GHashTable *, parts) };
    for (size_t part = 0; part < parts; part++) {
        family->names[part] = g_ptr_array_new_with_free_func(g_free);
        family->places[part] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    return family;
}

static void family_add(struct family *family, result *member, char **values)
{
    g_ptr_array_add(family->results, member);
    for (size_t part = 0; part < family->parts; part++) {
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(family->places[part], values[part]));
        if (!place) {
            char *name = g_strdup(values[part]);
            g_ptr_array_add(family->names[part], name);
            place = family->names[part]->len;
            g_hash_table_insert(family->places[part], name, GUINT_TO_POINTER(place));
        }
        place--;
        g_array_append_val(family->points, place);
    }
}

static const guint *point_of(const struct family *family, size_t index)
{
    return &g_array_index(family->points, guint, index * family->parts);
}

static void find_run_ends(void *data, void *unused G_GNUC_UNUSED)
{
    struct family *family = data;
    size_t parts = family->parts;
    family->run_ends = g_new(guint, family->points->len);
    for (guint i = family->results->len; i-- > 0;) {
        bool runs_on = i + 1 < family->results->len;
        for (size_t part = 0; part < parts; part++) {
            runs_on = runs_on && point_of(family, i)[part] == point_of(family, i + 1)[part];
            family->run_ends[i * parts + part] =
                runs_on ? family->run_ends[(i + 1) * parts + part] : i + 1;
        }
    }
}

cell_summary *cell_summary_new(const GPtrArray *results, bool are_all)
{
    cell_summary *created = g_new(cell_summary, 1);
    *created = (cell_summary){ g_ptr_array_new_with_free_func(family_free),
                               g_hash_table_new_full(NULL, NULL, NULL, g_free), are_all };
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < results->len; i++) {
        result *each = results->pdata[i];
        g_auto(GStrv) values = g_strsplit(each->id, "/", -1);
        size_t parts = g_strv_length(values);
        g_autofree char *key = g_strdup_printf("%zu %s", parts, parts > 1 ? values[0] : "");
        struct family *family = g_hash_table_lookup(by_key, key);
        if (!family) {
            family = family_new(parts);
            g_ptr_array_add(created->families, family);
            g_hash_table_insert(by_key, g_steal_pointer(&key), family);
        }
        const struct position position = { family, family->results->len };
        g_hash_table_insert(created->positions, each, g_memdup2(&position, sizeof position));
        family_add(family, each, values);
    }
    g_ptr_array_foreach(created->families, find_run_ends, NULL);
    return created;
}

void cell_summary_free(cell_summary *cell_summary)
{
    if (!cell_summary)
        return;
    g_ptr_array_unref(cell_summary->families);
    g_hash_table_unref(cell_summary->positions);
    g_free(cell_summary);
}

/* In the order of ids, where a slash follows every part but the last. */
static bool comes_before(const struct family *family, size_t part, guint left, guint right)
{
    const guchar *first = family->names[part]->pdata[left];
    const guchar *second = family->names[part]->pdata[right];
    for (; *first && *first == *second; first++)
        second++;
    guchar end = part + 1 < family->parts ? '/' : '\0';
    return (*first ? *first : end) < (*second ? *second : end);
}

/* The cell's value of that part is not in the group. Returns the next cell whose value may be. */
static size_t skip(const struct search *search, size_t index, size_t part)
{
    const struct family *family = search->family;
    if (search->widened[part])
        return family->run_ends[index * family->parts + part];
    size_t end = part ? family->run_ends[index * family->parts + part - 1] : family->results->len;
    if (!comes_before(family, part, point_of(family, index)[part], search->seed[part]))
        return end;
    while (index < end) {
        size_t middle = index + (end - index) / 2;
        if (comes_before(family, part, point_of(family, middle)[part], search->seed[part]))
            index = middle + 1;
        else
            end = middle;
    }
    return index;
}

/*
 * Moves on to the next cell in the group, leaving one part out of account (or none, if it is
 * SIZE_MAX). Ids are sorted, so a value outside the group rules out a long run of cells at once.
 */
static bool find_inside(const struct search *search, size_t *index, size_t ignored_part)
{
    const struct family *family = search->family;
    for (size_t part = 0; *index < family->results->len;) {
        if (part == family->parts)
            return true;
        if (part == ignored_part || search->chosen[part][point_of(family, *index)[part]]) {
            part++;
        } else {
            *index = skip(search, *index, part);
            part = 0;
        }
    }
    return false;
}

static enum membership membership_of(const struct search *search, size_t index)
{
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(search->memberships, search->family->results->pdata[index]));
}

/* Takes all of a part's values if no outsider comes with them; else, if asked, the useful ones. */
static void widen(const struct search *search, size_t part, bool may_take_all, bool may_take_some)
{
    if (!may_take_all && !search->varies[part])
        return;
    size_t values = search->family->names[part]->len;
    g_autofree bool *barred = g_new0(bool, values);
    g_autofree bool *useful = g_new0(bool, values);
    bool any_barred = false;
    for (size_t i = 0; find_inside(search, &i, part); i++) {
        enum membership membership = membership_of(search, i);
        barred[point_of(search->family, i)[part]] |= membership == OUTSIDER;
        useful[point_of(search->family, i)[part]] |= membership == UNCOVERED;
        any_barred |= membership == OUTSIDER;
        if (any_barred && !may_take_some)
            return;
    }
    for (size_t value = 0; value < values; value++) {
        search->chosen[part][value] |=
            (may_take_all && !any_barred) || (may_take_some && useful[value] && !barred[value]);
        search->widened[part] |= search->chosen[part][value] && value != search->seed[part];
    }
}

static char *join_values(const struct search *search, size_t part, size_t *count)
{
    const GPtrArray *names = search->family->names[part];
    GString *text = g_string_new(NULL);
    *count = 0;
    for (size_t value = 0; value < names->len; value++) {
        if (search->chosen[part][value])
            g_string_append(g_string_append(text, (*count)++ ? "," : ""), names->pdata[value]);
    }
    return g_string_free(text, FALSE);
}

/* How many values start with the stem, or 0 unless all of those are on the same side. */
static size_t count_kin(const struct search *search, size_t part, bool chosen, const char *stem)
{
    const GPtrArray *names = search->family->names[part];
    size_t count = 0;
    for (size_t value = 0; value < names->len; value++) {
        if (!g_str_has_prefix(names->pdata[value], stem))
            continue;
        if (search->chosen[part][value] != chosen)
            return 0;
        count++;
    }
    return count;
}

/* For people: values that differ only in their last words are one glob, as in "rm-rf-*". */
static char *abbreviate_values(const struct search *search, size_t part, bool chosen)
{
    const GPtrArray *names = search->family->names[part];
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (size_t value = 0; value < names->len; value++) {
        const char *name = names->pdata[value];
        if (search->chosen[part][value] != chosen)
            continue;
        g_autofree char *word = g_strdup(name);
        size_t most_kin = 1;
        /* An id of one part is a whole name, which a stem would not tell from its neighbours. */
        bool may_shorten = search->family->parts > 1 && names->len <= ABBREVIATED_MAX_VALUES;
        for (size_t length = strlen(name); may_shorten && length > 0; length--) {
            g_autofree char *stem = g_strndup(name, length);
            size_t kin = g_ascii_isalnum(name[length]) ? 0 : count_kin(search, part, chosen, stem);
            if (kin > most_kin) {
                most_kin = kin;
                g_free(word);
                word = g_strconcat(stem, "*", NULL);
            }
        }
        if (most_kin == 1 || !g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
            g_ptr_array_add(words, g_steal_pointer(&word));
    }
    return words->len ? g_strjoinv(", ", (char **)words->pdata) : g_strdup("");
}

static void name_box(struct cell_group *cell_group, const struct search *search, bool are_all)
{
    const struct family *family = search->family;
    const json_t *axes = ((const result *)family->results->pdata[0])->axes;
    g_autofree const char **axis_names = json_keys(axes);
    bool has_suite = family->parts > 1;
    GString *glob = g_string_new(NULL);
    GString *wording = g_string_new(has_suite ? family->names[0]->pdata[0] : "");
    const char *separator = has_suite ? ": " : "";
    for (size_t part = 0; part < family->parts; part++) {
        size_t taken;
        g_autofree char *choices = join_values(search, part, &taken);
        size_t left = family->names[part]->len - taken;
        g_string_append(glob, part > 0 ? "/" : "");
        if (are_all && left == 0 && part > 0)
            g_string_append_c(glob, '*');
        else
            g_string_append_printf(glob, taken > 1 ? "{%s}" : "%s", choices);
        if (left == 0 && has_suite && (are_all || taken > 1 || part == 0))
            continue;
        bool named = has_suite && json_object_size(axes) == family->parts;
        bool by_exception = left > 0 && left + 1 < taken;
        g_autofree char *listed = abbreviate_values(search, part, !by_exception);
        g_string_append_printf(wording, "%s%s%s%s%s", separator, named ? axis_names[part] : "",
                               named ? " " : "", by_exception ? "not " : "", listed);
        separator = "; ";
    }
    cell_group->glob = g_string_free(glob, FALSE);
    cell_group->wording = g_string_free(wording, FALSE);
}

static struct cell_group grow_box(struct search *search, size_t seed, bool are_all)
{
    const struct family *family = search->family;
    g_autofree bool *widened = search->widened = g_new0(bool, family->parts);
    search->seed = point_of(family, seed);
    search->chosen = g_new(bool *, family->parts);
    for (size_t part = 0; part < family->parts; part++) {
        search->chosen[part] = g_new0(bool, family->names[part]->len);
        search->chosen[part][search->seed[part]] = true;
    }
    /* Whole axes first, since they make for the shortest descriptions. */
    for (size_t part = family->parts; are_all && part-- > 0;)
        widen(search, part, true, false);
    for (size_t part = 0; part < family->parts; part++)
        widen(search, part, false, true);

    struct cell_group cell_group = { 0 };
    for (size_t i = 0; find_inside(search, &i, SIZE_MAX); i++) {
        if (membership_of(search, i) == UNCOVERED) {
            g_hash_table_insert(search->memberships, family->results->pdata[i],
                                GUINT_TO_POINTER(COVERED));
            cell_group.cells++;
        }
    }
    name_box(&cell_group, search, are_all);
    for (size_t part = 0; part < family->parts; part++)
        g_free(search->chosen[part]);
    g_free(search->chosen);
    return cell_group;
}

static void clear_cell_group(void *data)
{
    g_free(((struct cell_group *)data)->glob);
    g_free(((struct cell_group *)data)->wording);
}

/* Which parts differ among the members, as if all were of one family. */
static bool *find_variety(const cell_summary *cell_summary, const GPtrArray *members)
{
    size_t most_parts = 0;
    for (size_t i = 0; i < cell_summary->families->len; i++)
        most_parts =
            MAX(most_parts, ((const struct family *)cell_summary->families->pdata[i])->parts);
    bool *varies = g_new0(bool, most_parts);
    for (size_t i = 1; i < members->len; i++) {
        const struct position *first =
            g_hash_table_lookup(cell_summary->positions, members->pdata[0]);
        const struct position *other =
            g_hash_table_lookup(cell_summary->positions, members->pdata[i]);
        for (size_t part = 0; part < other->family->parts; part++)
            varies[part] |=
                first->family != other->family || point_of(first->family, first->index)[part] !=
                                                      point_of(other->family, other->index)[part];
    }
    return varies;
}

GArray *cell_summary_describe(const cell_summary *cell_summary, const GPtrArray *members)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct cell_group));
    g_array_set_clear_func(groups, clear_cell_group);
    g_autoptr(GHashTable) memberships = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < members->len; i++)
        g_hash_table_insert(memberships, members->pdata[i], GUINT_TO_POINTER(UNCOVERED));
    g_autofree bool *varies = find_variety(cell_summary, members);

    for (size_t i = 0; i < members->len; i++) {
        const struct position *seed =
            g_hash_table_lookup(cell_summary->positions, members->pdata[i]);
        struct search search = { seed->family, memberships, .varies = varies };
        if (membership_of(&search, seed->index) == UNCOVERED) {
            struct cell_group cell_group = grow_box(&search, seed->index, cell_summary->are_all);
            g_array_append_val(groups, cell_group);
        }
    }
    return groups;
}
