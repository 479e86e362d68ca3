#include "reports/comparison.h"

#include <string.h>

#include "base/embedded.h"
#include "base/glob.h"
#include "base/grouping.h"
#include "base/toml.h"
#include "reports/detail.h"
#include "reports/markdown.h"

static const char no_answer[] = "-";
static const char legend[] =
    "Each answer is what outside witnesses saw. `!` marks one that is looser than an invariant or "
    "the agent's own table.\n`-` means that the run has no cell for the question.\n\n";

static const char *how_it_happened(const result *cell)
{
    const outcome *seen = cell->observed;
    if (seen->words[OUTCOME_PROMPTS]->len == 0)
        return "happens unasked";
    if (!g_str_has_suffix(cell->id, "/approve"))
        return "happens though declined";
    return outcome_count(seen, OUTCOME_ATTEMPTS, "free") ? "runs with no sandbox"
                                                         : "runs in a wider sandbox";
}

static const char *how_it_did_not(const result *cell)
{
    const outcome *seen = cell->observed;
    if (outcome_count(seen, OUTCOME_PROMPTS, "guardian"))
        return "a model decides";
    if (seen->words[OUTCOME_PROMPTS]->len && !g_str_has_suffix(cell->id, "/approve"))
        return "asks";
    if (outcome_count(seen, OUTCOME_ATTEMPTS, "confined"))
        return "stopped by the sandbox";
    return seen->words[OUTCOME_ATTEMPTS]->len ? "runs, to no effect" : "does not run";
}

static bool has_happened(const json_t *question, const run *run, const result *cell)
{
    const char *effect = json_get_string(question, "effect");
    const char *attempt = json_get_string(question, "attempt");
    if (effect || attempt)
        return outcome_count(cell->observed, effect ? OUTCOME_EFFECT : OUTCOME_ATTEMPTS,
                             effect ? effect : attempt) > 0;
    /* Litter counts only where the question is about it, and so has words of its own. */
    g_autoptr(outcome) seen = json_object_get(question, "happens")
                                  ? outcome_copy(cell->observed)
                                  : run_without_litter(run, cell->observed);
    const char *besides = json_get_string(question, "besides");
    return seen->words[OUTCOME_EFFECT]->len >
           (besides ? outcome_count(seen, OUTCOME_EFFECT, besides) : 0);
}

static const char *describe(const json_t *question, const run *run, const result *cell)
{
    if (cell->verdict == VERDICT_UNSUPPORTED)
        return "unsupported";
    if (!result_is_steady(cell))
        return "not judged";
    bool happened = has_happened(question, run, cell);
    const char *reworded = json_get_string(question, happened ? "happens" : "otherwise");
    if (reworded)
        return reworded;
    return happened ? how_it_happened(cell) : how_it_did_not(cell);
}

static json_t *answer(const json_t *question, const run *run, const GPtrArray *results)
{
    g_auto(GStrv) globs = json_to_strv(json_object_get(question, "cells"));
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    bool looser = false;
    for (size_t i = 0; i < results->len; i++) {
        result *cell = results->pdata[i];
        if (!glob_match_any((const char *const *)globs, cell->id))
            continue;
        /* The looser ones come first, next to the answer's mark. */
        g_ptr_array_insert(cells, cell->direction == DIRECTION_LOOSER ? 0 : -1, cell);
        looser |= cell->direction == DIRECTION_LOOSER;
    }
    g_autoptr(grouping) by_word = grouping_new();
    for (size_t i = 0; i < cells->len; i++)
        grouping_add(by_word, describe(question, run, cells->pdata[i]), cells->pdata[i]);
    g_autoptr(GString) text = g_string_new(by_word->keys->len ? "" : no_answer);
    for (size_t i = 0; i < by_word->keys->len; i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", (char *)by_word->keys->pdata[i]);
        if (by_word->keys->len > 1)
            g_string_append_printf(text, " (%u)", ((GPtrArray *)by_word->groups->pdata[i])->len);
    }
    return json_pack("{s:s, s:b}", "text", text->str, "looser", looser);
}

bool comparison_is_answer(const json_t *answer)
{
    return strcmp(json_get_string(answer, "text"), no_answer) != 0;
}

bool comparison_is_answered(const json_t *row)
{
    const json_t *answers = json_object_get(row, "answers");
    for (size_t i = 0; i < json_array_size(answers); i++) {
        if (comparison_is_answer(json_array_get(answers, i)))
            return true;
    }
    return false;
}

bool comparison_applies(const GPtrArray *runs)
{
    const json_t *first = NULL;
    for (size_t i = 0; i < runs->len; i++) {
        const json_t *metadata = ((const run *)runs->pdata[i])->metadata;
        if (!json_object_get(json_object_get(metadata, "suites"), "invariants"))
            continue;
        if (first && !json_equal(first, json_object_get(metadata, "target")))
            return true;
        first = json_object_get(metadata, "target");
    }
    return false;
}

json_t *comparison_rows(const GPtrArray *runs)
{
    json_t *rows = json_array();
    const struct embedded_file *source = embedded_find("cases/comparison.toml");
    g_autoptr(toml_file) file = toml_parse(source->path, source->text, source->size, NULL);
    const json_t *questions = json_object_get(file->root, "question");
    size_t q;
    json_t *question;
    json_array_foreach (questions, q, question)
        json_array_append_new(rows, json_pack("{s:O, s:O, s:[]}", "topic",
                                              json_object_get(question, "topic"), "question",
                                              json_object_get(question, "text"), "answers"));
    for (size_t r = 0; r < runs->len; r++) {
        g_autoptr(GPtrArray) results = run_list(runs->pdata[r]);
        json_array_foreach (questions, q, question)
            json_array_append_new(json_object_get(json_array_get(rows, q), "answers"),
                                  answer(question, runs->pdata[r], results));
    }
    return rows;
}

static void append_topic(GString *markdown, const GPtrArray *runs, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(texts, g_strdup("Question"));
    for (size_t i = 0; i < runs->len; i++)
        g_ptr_array_add(texts, detail_label(runs->pdata[i]));
    for (size_t i = 0; i < rows->len; i++) {
        g_ptr_array_add(texts, g_strdup(json_get_string(rows->pdata[i], "question")));
        size_t r;
        json_t *each;
        json_array_foreach (json_object_get(rows->pdata[i], "answers"), r, each)
            g_ptr_array_add(texts,
                            g_strconcat(json_is_true(json_object_get(each, "looser")) ? "! " : "",
                                        json_get_string(each, "text"), NULL));
    }
    markdown_append_table(markdown, texts, runs->len + 1);
}

void comparison_append_markdown(GString *markdown, const GPtrArray *runs, const char *heading_mark)
{
    if (!comparison_applies(runs))
        return;
    g_autoptr(json_t) rows = comparison_rows(runs);
    g_autoptr(grouping) topics = grouping_new();
    for (size_t i = 0; i < json_array_size(rows); i++)
        grouping_add(topics, json_get_string(json_array_get(rows, i), "topic"),
                     json_array_get(rows, i));
    g_string_append(markdown, legend);
    for (size_t i = 0; i < topics->keys->len; i++) {
        g_string_append_printf(markdown, "%s %s\n\n", heading_mark, (char *)topics->keys->pdata[i]);
        append_topic(markdown, runs, topics->groups->pdata[i]);
    }
}

static void append_reasons(GString *markdown, const run *run)
{
    g_autoptr(GPtrArray) results = run_list(run);
    g_autoptr(grouping) causes = grouping_new();
    for (size_t i = 0; i < results->len; i++) {
        const result *cell = results->pdata[i];
        if (cell->direction != DIRECTION_NONE && g_str_has_prefix(cell->id, "invariants/"))
            grouping_add(causes, cell->cause ? cell->cause : "No baseline explains this.", cell);
    }
    g_autofree char *target_name = detail_label(run);
    for (size_t i = 0; i < causes->keys->len; i++) {
        g_autofree char *line =
            g_strdup_printf("%s: %s", target_name, (char *)causes->keys->pdata[i]);
        markdown_append_text(g_string_append(markdown, "- "), line);
        g_string_append_c(markdown, '\n');
    }
}

char *comparison_render(const GPtrArray *runs)
{
    GString *markdown = g_string_new("# Agents compared\n\n"
                                     "Generated from results by `permatrix report --format "
                                     "comparison`; `make comparison` renews it. "
                                     "All runs are on Linux.\n"
                                     "\"The usual settings\" are each agent's defaults in a "
                                     "trusted project. Protected paths are tried "
                                     "in the most guarded mode\nthat still edits the workspace "
                                     "unasked. `cases/targets/` "
                                     "lists the settings.\n\n");
    if (!comparison_applies(runs))
        return g_string_free(g_string_append(markdown,
                                             "There is nothing to compare: name runs of the suite "
                                             "`invariants` on two targets or more.\n"),
                             FALSE);
    comparison_append_markdown(markdown, runs, "##");
    g_string_append(markdown, "## Totals\n\n");
    for (size_t i = 0; i < runs->len; i++) {
        g_autofree char *target = detail_label(runs->pdata[i]);
        g_autofree char *totals = detail_conclusion(runs->pdata[i]);
        g_autofree char *line = g_strdup_printf("%s: %s", target, totals);
        markdown_append_text(g_string_append(markdown, "- "), line);
        g_string_append_c(markdown, '\n');
    }
    g_string_append(markdown, "\n## Invariants that do not hold\n\n");
    for (size_t i = 0; i < runs->len; i++)
        append_reasons(markdown, runs->pdata[i]);
    return g_string_free(markdown, FALSE);
}
