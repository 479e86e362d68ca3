#include "reports/history.h"

#include <string.h>

#include "reports/changelog.h"
#include "reports/comparison.h"
#include "reports/detail.h"
#include "reports/lineup.h"
#include "reports/page.h"

enum {
    LISTED_MAX_CHANGES = 10
};

static const char changes_heading[] = "Cells changed since the run before";
static const char totals_heading[] = "Against what is expected";

/* One target's runs, the oldest first. */
struct series {
    const char *name;
    char *heading; /* with its first and last release */
    const GPtrArray *runs;
    GPtrArray *releases; /* what each run is called */
    json_t *rows;        /* as from comparison_rows */
};

static const char *version_of(const GPtrArray *runs, size_t index)
{
    return index < runs->len ? json_get_string(((run *)runs->pdata[index])->metadata, "version")
                             : NULL;
}

/* Its label, or its version; with the time, where the version does not tell it from a neighbour. */
static char *release_name(const GPtrArray *runs, size_t index)
{
    const json_t *metadata = ((const run *)runs->pdata[index])->metadata;
    const char *label = json_get_string(metadata, "label"), *version = version_of(runs, index);
    if (label)
        return g_strdup(label);
    if (version && g_strcmp0(version, version_of(runs, index - 1)) != 0 &&
        g_strcmp0(version, version_of(runs, index + 1)) != 0)
        return g_strdup(version);
    return g_strjoin(" at ", version ? version : "unknown release",
                     json_get_string(metadata, "started"), NULL);
}

static char *span_name(const GPtrArray *releases, size_t first, size_t last)
{
    return g_strjoin(" to ", releases->pdata[first], last > first ? releases->pdata[last] : NULL,
                     NULL);
}

static struct series series_of(const char *name, const GPtrArray *runs)
{
    GPtrArray *releases = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < runs->len; i++)
        g_ptr_array_add(releases, release_name(runs, i));
    g_autofree char *span = span_name(releases, 0, runs->len - 1);
    return (struct series){ name, g_strjoin(" ", name, span, NULL), runs, releases,
                            comparison_rows(runs) };
}

static void series_clear(const struct series *series)
{
    g_free(series->heading);
    g_ptr_array_unref(series->releases);
    json_decref(series->rows);
}

/* The newest answer first. Releases in a row that answer alike share an entry. */
static void append_answers(GString *html, const struct series *series, size_t question)
{
    const json_t *answers = json_object_get(json_array_get(series->rows, question), "answers");
    size_t count = json_array_size(answers);
    page_append(html, "<td data-label=\"%s\"><ol class=\"answers\">", series->heading);
    for (size_t end = count, first; end > 0; end = first) {
        const json_t *answer = json_array_get(answers, end - 1);
        for (first = end - 1; first > 0 && json_equal(answer, json_array_get(answers, first - 1));)
            first--;
        bool looser = json_is_true(json_object_get(answer, "looser"));
        const char *text = json_get_string(answer, "text");
        if (comparison_is_answer(answer))
            page_append(html, "<li><span class=\"%s\">%s%s</span> ", looser ? "badge bad" : "",
                        looser ? "\u25b2 " : "", text);
        else
            g_string_append(html, "<li><small>not tried</small> ");
        g_autofree char *span = span_name(series->releases, first, end - 1);
        if (end - first < count)
            page_append(html, "<small>%s</small>", span);
        g_string_append(html, "</li>");
    }
    g_string_append(html, "</ol></td>");
}

/* Each topic repeats the columns' names, since the table is longer than a window. */
static void append_topic(GString *html, const char *topic, const struct series *all, size_t count)
{
    page_append(html, "<tr class=\"topic\"><th scope=\"col\">%s</th>", topic);
    for (size_t i = 0; i < count; i++)
        page_append(html, "<th scope=\"col\">%s</th>", all[i].heading);
    g_string_append(html, "</tr>\n");
}

static void append_questions(GString *html, const struct series *all, size_t count)
{
    g_autoptr(GString) body = g_string_new(NULL);
    const char *last_topic = NULL;
    for (size_t question = 0; question < json_array_size(all->rows); question++) {
        bool is_answered = false;
        for (size_t i = 0; i < count; i++)
            is_answered |= comparison_is_answered(json_array_get(all[i].rows, question));
        if (!is_answered)
            continue;
        const json_t *row = json_array_get(all->rows, question);
        const char *topic = json_get_string(row, "topic");
        if (g_strcmp0(topic, last_topic) != 0)
            append_topic(body, topic, all, count);
        last_topic = topic;
        page_append(body, "<tr><th scope=\"row\">%s</th>", json_get_string(row, "question"));
        for (size_t i = 0; i < count; i++)
            append_answers(body, &all[i], question);
        g_string_append(body, "</tr>\n");
    }
    if (!body->len) {
        g_string_append(html, "<p>These runs answer none of the questions. The suites "
                              "<code>invariants</code> and <code>guards</code> answer most.</p>\n");
        return;
    }
    g_string_append_printf(html,
                           "<div id=\"questions\" class=\"panel\" tabindex=\"0\">"
                           "<table class=\"wide\">\n%s</table></div>\n",
                           body->str);
}

static void append_changes(GString *html, const run *before, const run *after)
{
    g_autoptr(changes) found = changes_between(before, after);
    g_autofree char *totals = changelog_totals(found);
    page_append(html, "<p class=\"%s\">%s</p><ul>", found->cells[CHANGE_LOOSER] ? "badge bad" : "",
                totals);
    for (size_t i = 0; i < MIN(found->list->len, LISTED_MAX_CHANGES); i++) {
        const struct change *change = &g_array_index(found->list, struct change, i);
        page_append(html, "<li>%s: %s (%u)</li>", change_kind_names[change->kind], change->summary,
                    change->cells->len);
    }
    if (found->list->len > LISTED_MAX_CHANGES)
        page_append(html, "<li>and %u more kinds of change</li>",
                    found->list->len - LISTED_MAX_CHANGES);
    g_string_append(html, "</ul>");
}

static void append_release(GString *html, const struct series *series, size_t index)
{
    const run *each = series->runs->pdata[index];
    const char *started = json_get_string(each->metadata, "started");
    g_autofree char *day = started ? g_strndup(started, strcspn(started, "T")) : g_strdup("");
    page_append(html, "<tr><th scope=\"row\">%s <small>%s</small></th><td data-label=\"%s\">",
                (char *)series->releases->pdata[index], day, changes_heading);
    if (index > 0)
        append_changes(html, series->runs->pdata[index - 1], each);
    else
        g_string_append(html, "the first run");
    g_autofree char *totals = detail_totals(each);
    page_append(html, "</td><td data-label=\"%s\"><b>%s</b>: %s", totals_heading,
                detail_status(each), totals);
    g_autoptr(GPtrArray) problems = run_problems(each);
    for (size_t i = 0; i < problems->len; i++)
        page_append(html, "<p class=\"problem\">Problem: %s</p>", (char *)problems->pdata[i]);
    g_string_append(html, "</td></tr>\n");
}

static void append_releases(GString *html, const struct series *series)
{
    page_append(html,
                "<h2>Releases of %s</h2>\n<div class=\"panel releases\"><table class=\"wide\">"
                "<thead><tr><th scope=\"col\">Release</th>"
                "<th scope=\"col\">%s</th><th scope=\"col\">%s</th></tr></thead><tbody>\n",
                series->name, changes_heading, totals_heading);
    for (size_t i = series->runs->len; i-- > 0;)
        append_release(html, series, i);
    g_string_append(html, "</tbody></table></div>\n");
}

char *history_render(const GPtrArray *runs)
{
    g_autoptr(grouping) targets = lineup_by_target(runs);
    size_t count = targets->keys->len;
    g_autofree struct series *all = g_new(struct series, count);
    for (size_t i = 0; i < count; i++)
        all[i] = series_of(targets->keys->pdata[i], targets->groups->pdata[i]);
    g_autoptr(GString) html = g_string_new(NULL);
    if (count)
        append_questions(html, all, count);
    for (size_t i = 0; i < count; i++) {
        append_releases(html, &all[i]);
        series_clear(&all[i]);
    }
    return page_fill("history.html", html->str);
}
