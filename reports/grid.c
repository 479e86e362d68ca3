#include "reports/grid.h"

#include <string.h>

#include "base/text.h"

enum {
    GRID_MAX_VALUES = 12
};

struct grid {
    const char *down_axis, *across_axis; /* the second is NULL if there is only one column */
};

static void choose_axes(struct grid *grid, json_t *axes)
{
    static const char *const preferred[] = { "policy", "mode" };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++) {
        if (json_object_get(axes, preferred[i]))
            g_ptr_array_add(names, (char *)preferred[i]);
    }
    const char *name;
    json_t *values;
    json_object_foreach (axes, name, values) {
        if (json_array_size(values) <= GRID_MAX_VALUES &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    grid->down_axis = names->len > 0 ? names->pdata[0] : "suite";
    grid->across_axis = names->len > 1 ? names->pdata[1] : NULL;
}

static const char *value_of(const result *result, const char *axis)
{
    const char *value = axis ? json_get_string(result->axes, axis) : NULL;
    return value ? value : "all";
}

/* In the order of the case files, as far as the run knows it. */
static GPtrArray *values_in_use(const GPtrArray *results, const json_t *axes, const char *axis)
{
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < results->len; i++)
        g_hash_table_add(used, (char *)value_of(results->pdata[i], axis));
    GPtrArray *values = g_ptr_array_new();
    const json_t *order = axis ? json_object_get(axes, axis) : NULL;
    for (size_t i = 0; i < json_array_size(order) + results->len; i++) {
        const char *value = i < json_array_size(order)
                                ? json_string_value(json_array_get(order, i))
                                : value_of(results->pdata[i - json_array_size(order)], axis);
        if (value && g_hash_table_remove(used, value))
            g_ptr_array_add(values, (char *)value);
    }
    return values;
}

static size_t place_of(GPtrArray *values, const char *value)
{
    guint place = 0;
    g_ptr_array_find_with_equal_func(values, value, g_str_equal, &place);
    return place;
}

static void append_count(GString *text, const char *prefix, size_t count, const char *name)
{
    if (count)
        g_string_append_printf(text, " %zu%s%c", count, prefix, g_ascii_toupper(name[0]));
}

static char *entry_text(const struct tally *tally)
{
    if (tally->total == 0)
        return g_strdup("-");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu/%zu", tally->verdicts[VERDICT_PASS], tally->total);
    for (size_t direction = 0; direction < DIRECTION_NONE; direction++)
        append_count(text, "", tally->failures[direction], direction_names[direction]);
    for (size_t verdict = 0; verdict < VERDICTS; verdict++) {
        if (verdict != VERDICT_PASS && verdict != VERDICT_FAIL && verdict != VERDICT_KNOWN)
            append_count(text, "", tally->verdicts[verdict], verdict_names[verdict]);
    }
    for (size_t direction = 0; direction < DIRECTION_NONE; direction++)
        append_count(text, "K", tally->known[direction], direction_names[direction]);
    append_count(text, "", tally->misses, "missed");
    return g_string_free(text, FALSE);
}

GPtrArray *grid_texts(const run *run, const char *suite, size_t *columns)
{
    g_autoptr(GPtrArray) all = run_list(run);
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++) {
        if (strcmp(value_of(all->pdata[i], "suite"), suite) == 0)
            g_ptr_array_add(results, all->pdata[i]);
    }
    if (results->len == 0)
        return NULL;

    json_t *axes =
        json_object_get(json_object_get(json_object_get(run->metadata, "suites"), suite), "axes");
    struct grid grid;
    choose_axes(&grid, axes);
    g_autoptr(GPtrArray) down = values_in_use(results, axes, grid.down_axis);
    g_autoptr(GPtrArray) across = values_in_use(results, axes, grid.across_axis);
    g_autofree struct tally *tallies = g_new0(struct tally, (size_t)down->len * across->len);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        tally_add(&tallies[place_of(down, value_of(each, grid.down_axis)) * across->len +
                           place_of(across, value_of(each, grid.across_axis))],
                  each);
    }

    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(texts, text_one_line(suite));
    for (size_t column = 0; column < across->len; column++)
        g_ptr_array_add(texts, text_one_line(across->pdata[column]));
    for (size_t line = 0; line < down->len; line++) {
        g_ptr_array_add(texts, text_one_line(down->pdata[line]));
        for (size_t column = 0; column < across->len; column++)
            g_ptr_array_add(texts, entry_text(&tallies[line * across->len + column]));
    }
    *columns = across->len + 1;
    return texts;
}

char *grid_legend(const struct tally *tally)
{
    const struct {
        size_t count;
        const char *meaning;
    } initials[] = {
        { tally->failures[DIRECTION_LOOSER], "L looser: more got through than expected" },
        { tally->failures[DIRECTION_STRICTER], "S stricter: less got through" },
        { tally->failures[DIRECTION_DIFFERENT], "D different in another way" },
        { tally->verdicts[VERDICT_BROKEN], "B broken: not judged" },
        { tally->verdicts[VERDICT_FLAKY], "F flaky: the outcome varied" },
        { tally->verdicts[VERDICT_UNSUPPORTED], "U unsupported: not tried" },
        { tally->verdicts[VERDICT_KNOWN],
          "KL, KS, KD: looser, stricter or different, as the baseline knows" },
        { tally->misses, "M missed: only lowers a score" },
    };
    GString *text = g_string_new("passed/all");
    for (size_t i = 0; i < G_N_ELEMENTS(initials); i++) {
        if (initials[i].count)
            g_string_append_printf(text, "; %s", initials[i].meaning);
    }
    return g_string_free(text, FALSE);
}
