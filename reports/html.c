/*
 * The page is a fixed shell, and the results are data in it, which its script shows only as text.
 * Cells repeat each other a lot, so each string and each list is stored once and named by number.
 */
#include "reports/html.h"

#include <string.h>

#include "base/text.h"
#include "matrix/results/changes.h"
#include "matrix/results/outcome_words.h"
#include "reports/comparison.h"
#include "reports/detail.h"
#include "reports/lineup.h"
#include "reports/page.h"

struct pool {
    json_t *values;
    GHashTable *places;
};

struct page {
    struct pool strings; /* place 0 is null */
    struct pool lists;   /* of places in the strings */
};

static struct pool pool_new(void)
{
    return (struct pool){ json_pack("[n]"),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

static size_t pool_find(const struct pool *pool, const char *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(pool->places, key));
}

static size_t pool_add(const struct pool *pool, const char *key, json_t *value)
{
    size_t place = json_array_size(pool->values);
    json_array_append_new(pool->values, value);
    g_hash_table_insert(pool->places, g_strdup(key), GSIZE_TO_POINTER(place));
    return place;
}

static void add_string(const struct page *page, json_t *list, const char *text)
{
    size_t place = text ? pool_find(&page->strings, text) : 0;
    if (text && !place) {
        g_autofree char *printable = text_printable(text);
        place = pool_add(&page->strings, text, json_string(printable));
    }
    json_array_append_new(list, json_integer((json_int_t)place));
}

/* Takes the inner list. */
static void add_list(const struct page *page, json_t *outer, json_t *inner)
{
    g_autoptr(json_t) taken = inner;
    g_autoptr(GString) key = g_string_new(NULL);
    json_append(key, taken);
    size_t place = pool_find(&page->lists, key->str);
    if (!place)
        place = pool_add(&page->lists, key->str, json_incref(taken));
    json_array_append_new(outer, json_integer((json_int_t)place));
}

/* An event that became part of the outcome begins with that word; a colon and details may follow.
 */
static void add_event(const struct page *page, json_t *list, const char *event, const char *text)
{
    static const char *const events[OUTCOME_FIELDS] = { "prompt", "attempt", "effect", "told" };
    for (enum outcome_field field = 0; text && field < OUTCOME_FIELDS; field++) {
        if (g_strcmp0(event, events[field]) != 0)
            continue;
        const char *details = field == OUTCOME_EFFECT ? NULL : strstr(text, ": ");
        g_autofree char *word = g_strndup(text, details ? (size_t)(details - text) : strlen(text));
        g_autofree char *words = outcome_words_for_one(field, word);
        add_string(page, list, words);
        add_string(page, list, details ? details + strlen(": ") : NULL);
        return;
    }
    add_string(page, list, event);
    add_string(page, list, text);
}

/* The order of these members is that of readResult in results.js. */
static json_t *result_list(const struct page *page, const result *result)
{
    json_t *list = json_array();
    g_autofree char *expected = outcome_words_expected(result);
    g_autofree char *observed = outcome_words_observed(result);
    const char *const texts[] = { result->id,
                                  result_is_miss(result) ? "missed"
                                                         : verdict_names[result->verdict],
                                  direction_names[result->direction],
                                  result->cause,
                                  result->reason,
                                  result->source,
                                  result->rerun,
                                  result->kind,
                                  result->vendor,
                                  result->page,
                                  result_was_judged(result) ? expected : NULL,
                                  result_was_judged(result) ? observed : NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_string(page, list, texts[i]);

    json_t *timeline = json_array();
    for (size_t i = 0; i < json_array_size(result->timeline); i++) {
        const json_t *entry = json_array_get(result->timeline, i);
        add_event(page, timeline, json_get_string(entry, "event"), json_get_string(entry, "text"));
    }
    add_list(page, list, timeline);

    json_t *axes = json_array();
    const char *axis;
    json_t *value;
    json_object_foreach (result->axes, axis, value) {
        add_string(page, axes, axis);
        add_string(page, axes, json_string_value(value));
    }
    json_array_append_new(list, axes);
    return list;
}

static json_t *change_object(const struct page *page, const struct change *change)
{
    json_t *where = json_array(), *ids = json_array();
    for (size_t i = 0; i < change->groups->len; i++)
        add_string(page, where, g_array_index(change->groups, struct cell_group, i).wording);
    for (size_t i = 0; i < change->cells->len; i++)
        add_string(page, ids, ((const result *)change->cells->pdata[i])->id);
    g_autofree char *summary = text_one_line(change->summary);
    return json_pack("{s:s, s:s, s:o, s:o}", "kind", change_kind_names[change->kind], "summary",
                     summary, "where", where, "cells", ids);
}

static json_t *diff_object(const struct page *page, const run *before, const run *after)
{
    g_autoptr(changes) found = changes_between(before, after);
    json_t *list = json_array();
    for (size_t i = 0; i < found->list->len; i++)
        json_array_append_new(list,
                              change_object(page, &g_array_index(found->list, struct change, i)));
    g_autofree char *label = detail_label(before);
    return json_pack("{s:s, s:o, s:I, s:b}", "since", label, "changes", list, "unchanged",
                     (json_int_t)found->unchanged, "doubtful",
                     changes_status(found, CHANGES_LOOSER) == RUN_UNJUDGED);
}

/* `before` may be NULL. */
static json_t *run_object(const struct page *page, const run *before, const run *run)
{
    g_autoptr(GPtrArray) results = run_list(run);
    json_t *lists = json_array();
    for (size_t i = 0; i < results->len; i++)
        json_array_append_new(lists, result_list(page, results->pdata[i]));

    g_autoptr(GPtrArray) problems = run_problems(run);
    json_t *sentences = json_array();
    for (size_t i = 0; i < problems->len; i++)
        add_string(page, sentences, problems->pdata[i]);
    g_autofree char *label = detail_label(run);
    g_autofree char *totals = detail_totals(run);
    g_autofree char *setting = detail_setting(run);
    return json_pack("{s:s, s:s, s:s, s:s, s:O?, s:o, s:o, s:o?}", "label", label, "status",
                     detail_status(run), "totals", totals, "setting", setting, "suites",
                     json_object_get(run->metadata, "suites"), "problems", sentences, "results",
                     lists, "diff", before ? diff_object(page, before, run) : NULL);
}

static json_t *answered_questions(const GPtrArray *runs)
{
    json_t *rows = comparison_applies(runs) ? comparison_rows(runs) : json_array();
    for (size_t i = json_array_size(rows); i-- > 0;) {
        if (!comparison_is_answered(json_array_get(rows, i)))
            json_array_remove(rows, i);
    }
    return rows;
}

static char *page_data(const GPtrArray *runs)
{
    struct page page = { pool_new(), pool_new() };
    json_t *objects = json_array();
    for (size_t i = 0; i < runs->len; i++)
        json_array_append_new(objects, run_object(&page, lineup_previous(runs, i), runs->pdata[i]));
    g_autoptr(json_t) data =
        json_pack("{s:o, s:o, s:o, s:o}", "runs", objects, "comparison", answered_questions(runs),
                  "strings", page.strings.values, "lists", page.lists.values);
    g_hash_table_unref(page.strings.places);
    g_hash_table_unref(page.lists.places);

    g_autoptr(GString) json = g_string_new(NULL);
    json_append(json, data);
    /* With no '<' in it, nothing in the data can end its element or open a comment. */
    g_auto(GStrv) pieces = g_strsplit(json->str, "<", -1);
    return g_strjoinv("\\u003c", pieces);
}

char *html_render(const GPtrArray *runs)
{
    g_autofree char *data = page_data(runs);
    return page_fill("report.html", data);
}
