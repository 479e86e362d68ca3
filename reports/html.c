/*
 * The page is a fixed shell, and the results are data in it, which its script shows only as text.
 * Cells repeat each other a lot, so each string and each list is stored once and named by number.
 */
#include "reports/html.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"
#include "reports/comparison.h"
#include "reports/detail.h"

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

static json_t *outcome_list(const struct page *page, const outcome *outcome, const bool *open)
{
    json_t *list = json_array();
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        g_autofree char *words = outcome_field_text(outcome, field);
        add_string(page, list, open && open[field] ? "left open" : words);
    }
    add_string(page, list, outcome->ran_after_decline ? "the command ran after a decline" : NULL);
    return list;
}

/* The order of these members is that of readResult in report.js. */
static json_t *result_list(const struct page *page, const result *result)
{
    json_t *list = json_array();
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
                                  result->page };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_string(page, list, texts[i]);
    add_list(page, list, outcome_list(page, result->expected, result->open));
    add_list(page, list, outcome_list(page, result->observed, NULL));

    json_t *timeline = json_array();
    for (size_t i = 0; i < json_array_size(result->timeline); i++) {
        add_string(page, timeline, json_get_string(json_array_get(result->timeline, i), "event"));
        add_string(page, timeline, json_get_string(json_array_get(result->timeline, i), "text"));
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

static json_t *run_object(const struct page *page, const run *run)
{
    g_autoptr(GPtrArray) results = run_list(run);
    json_t *lists = json_array();
    for (size_t i = 0; i < results->len; i++)
        json_array_append_new(lists, result_list(page, results->pdata[i]));

    g_autoptr(GPtrArray) problems = run_problems(run);
    json_t *sentences = json_array();
    for (size_t i = 0; i < problems->len; i++)
        add_string(page, sentences, problems->pdata[i]);
    g_autofree char *target_name = detail_target(run);
    g_autofree char *totals = detail_totals(run);
    g_autofree char *setting = detail_setting(run);
    return json_pack("{s:s, s:s, s:s, s:s, s:O?, s:o, s:o}", "target", target_name, "status",
                     detail_status(run), "totals", totals, "setting", setting, "suites",
                     json_object_get(run->metadata, "suites"), "problems", sentences, "results",
                     lists);
}

static char *page_data(const GPtrArray *runs)
{
    struct page page = { pool_new(), pool_new() };
    json_t *objects = json_array();
    for (size_t i = 0; i < runs->len; i++)
        json_array_append_new(objects, run_object(&page, runs->pdata[i]));
    g_autoptr(json_t) data =
        json_pack("{s:o, s:o, s:o, s:o}", "runs", objects, "comparison", comparison_rows(runs),
                  "strings", page.strings.values, "lists", page.lists.values);
    g_hash_table_unref(page.strings.places);
    g_hash_table_unref(page.lists.places);

    g_autoptr(GString) json = g_string_new(NULL);
    json_append(json, data);
    /* With no '<' in it, nothing in the data can end its element or open a comment. */
    g_auto(GStrv) pieces = g_strsplit(json->str, "<", -1);
    return g_strjoinv("\\u003c", pieces);
}

/* Fills {{NAME}} with the asset, and {{NAME.hash}} with what lets it, and only it, run. */
static void fill_asset(GString *html, const char *name)
{
    g_autofree char *path = g_strconcat("reports/assets/", name, NULL);
    const struct embedded_file *asset = embedded_find(path);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)asset->text, (gssize)asset->size);
    g_checksum_get_digest(checksum, digest, &size);

    g_autofree char *hash = g_base64_encode(digest, size);
    g_autofree char *hash_mark = g_strdup_printf("{{%s.hash}}", name);
    g_autofree char *mark = g_strdup_printf("{{%s}}", name);
    g_string_replace(html, hash_mark, hash, 1);
    g_string_replace(html, mark, asset->text, 1);
}

char *html_render(const GPtrArray *runs)
{
    GString *html = g_string_new(embedded_find("reports/assets/report.html")->text);
    fill_asset(html, "report.css");
    fill_asset(html, "report.js");
    g_autofree char *data = page_data(runs);
    g_string_replace(html, "{{data}}", data, 1);
    return g_string_free(html, FALSE);
}
