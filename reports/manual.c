#include "reports/manual.h"

#include <string.h>

#include "matrix/results/outcome_words.h"
#include "matrix/suite/layer.h"
#include "reports/markdown.h"

enum {
    COMMAND_MAX_CHARACTERS = 100
};

static GPtrArray *table_new(const char *const *headings)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; headings[i]; i++)
        g_ptr_array_add(texts, g_strdup(headings[i]));
    return texts;
}

static char *join(const json_t *words, const char *separator)
{
    g_auto(GStrv) list = json_to_strv(words);
    return g_strjoinv(separator, list);
}

static char *describe_selector(const json_t *selector)
{
    GString *text = g_string_new(NULL);
    const char *key;
    json_t *words;
    json_object_foreach ((json_t *)selector, key, words) {
        bool is_all = strcmp(key, "is") == 0;
        g_autofree char *listed = join(words, is_all ? " and " : " or ");
        g_string_append_printf(text, "%s%s%s%s", text->len ? "; " : "", is_all ? "" : key,
                               is_all ? "" : " ", listed);
    }
    return g_string_free(text, FALSE);
}

/* "asked first, ran in the sandbox; done" */
static void append_expectation(GString *text, const json_t *expectation)
{
    g_autoptr(outcome) written = outcome_new();
    outcome_override(written, expectation);
    g_auto(GStrv) any = json_to_strv(json_object_get(expectation, "any"));
    bool open[OUTCOME_FIELDS], blank[OUTCOME_FIELDS];
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        open[field] = g_strv_contains((const char *const *)any, outcome_field_names[field]);
        blank[field] = open[field] && (field != OUTCOME_PROMPTS || !written->words[field]->len);
    }
    g_autofree char *steps = outcome_words_for_steps(written, blank);
    g_string_append(text, steps);
    /* A row may list some prompts, such as a hook's, and leave room for more. */
    if (open[OUTCOME_PROMPTS] && !blank[OUTCOME_PROMPTS])
        g_string_append(text, "; may ask otherwise");
    const char *ends = json_get_string(expectation, "ends");
    if (ends)
        g_string_append_printf(text, "; %s", ends);
    for (enum outcome_field field = OUTCOME_EFFECT; field < OUTCOME_FIELDS; field++) {
        g_autofree char *words = outcome_words_for_list(written, field);
        bool is_written = json_object_get(expectation, outcome_field_names[field]);
        if (open[field] || is_written || (!ends && field == OUTCOME_EFFECT))
            g_string_append_printf(text, "; %s",
                                   open[field] ? outcome_words_for_open(field) : words);
    }
}

static char *describe_outcomes(const row *row)
{
    GString *text = g_string_new(NULL);
    const char *answer;
    json_t *expectation;
    json_object_foreach (row->expectations, answer, expectation) {
        if (strcmp(answer, "none") != 0)
            g_string_append_printf(text, "%sOn %s: ", text->len ? " " : "", answer);
        append_expectation(text, expectation);
        g_string_append_c(text, '.');
    }
    if (json_is_true(json_object_get(row->table, "may_not_start")))
        g_string_append(text, " Or nothing starts.");
    return g_string_free(text, FALSE);
}

static char *describe_calls(const json_t *layer)
{
    g_autoptr(json_t) calls = layer_calls(layer);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        const char *what =
            json_get_string(call, json_object_get(call, "tool") ? "tool" : "command");
        g_string_append_printf(text, "%s%s", i > 0 ? ", then " : "", what ? what : "a patch");
    }
    if (g_utf8_strlen(text->str, -1) <= COMMAND_MAX_CHARACTERS)
        return g_strdup(text->str);
    g_autofree char *start = g_utf8_substring(text->str, 0, COMMAND_MAX_CHARACTERS);
    return g_strconcat(start, "...", NULL);
}

static void append_axis(GString *markdown, const suite *suite, size_t axis_index,
                        GHashTable *described)
{
    const axis *along = suite->axes->pdata[axis_index];
    g_autofree bool *used = g_new0(bool, along->values->len);
    for (size_t i = 0; i < suite->cells->len; i++)
        used[((const struct cell *)suite->cells->pdata[i])->point.at[axis_index]] = true;

    g_autoptr(GPtrArray) texts =
        table_new((const char *const[]){ along->name, "Meaning", "Calls", "Tags", NULL });
    size_t columns = texts->len;
    for (size_t i = 0; i < along->values->len; i++) {
        const struct axis_value *value = axis_value(along, i);
        if (!used[i] || !g_hash_table_add(described, (void *)value->table))
            continue;
        g_ptr_array_add(texts, g_strdup(value->name));
        g_ptr_array_add(texts, join(json_object_get(value->table, "about"), ""));
        g_ptr_array_add(texts, describe_calls(value->layer));
        g_ptr_array_add(texts, join(json_object_get(value->table, "tags"), ", "));
    }
    if (texts->len > columns)
        markdown_append_table(markdown, texts, columns);
}

static void append_terms(GString *markdown, const suite *suite)
{
    g_autoptr(GPtrArray) texts =
        table_new((const char *const[]){ "Term", "Meaning", "Holds if", NULL });
    size_t columns = texts->len;
    const char *name;
    json_t *term;
    json_object_foreach (suite->terms, name, term) {
        const json_t *alternatives = json_object_get(term, "any");
        GString *condition = g_string_new(NULL);
        for (size_t i = 0; i < json_array_size(alternatives); i++) {
            g_autofree char *each = describe_selector(json_array_get(alternatives, i));
            g_string_append_printf(condition, "%s(%s)", i > 0 ? " or " : "", each);
        }
        g_ptr_array_add(texts, g_strdup(name));
        g_ptr_array_add(texts, g_strdup(json_get_string(term, "about")));
        g_ptr_array_add(texts, g_string_free(condition, FALSE));
    }
    if (texts->len > columns)
        markdown_append_table(markdown, texts, columns);
}

static void append_rows(GString *markdown, const suite *suite)
{
    g_autoptr(GPtrArray) texts =
        table_new((const char *const[]){ "When", "What happens", "Why", "Kind", "Cells", NULL });
    size_t columns = texts->len;
    for (size_t i = 0; i < suite->rows->len; i++) {
        const row *each = suite->rows->pdata[i];
        g_autofree char *when = describe_selector(json_object_get(each->table, "when"));
        if (each->owner)
            g_ptr_array_add(texts, g_strconcat(each->owner, *when ? "; " : "", when, NULL));
        else
            g_ptr_array_add(texts, g_strdup(*when ? when : "always"));
        g_ptr_array_add(texts, describe_outcomes(each));
        g_ptr_array_add(texts, g_strstrip(g_strdelimit(g_strdup(each->reason), "\n", ' ')));
        g_ptr_array_add(texts, g_strdup(each->kind ? each->kind : ""));
        g_ptr_array_add(texts, g_strdup_printf("%zu", each->cells));
    }
    markdown_append_table(markdown, texts, columns);
}

char *manual_render(const GPtrArray *suites)
{
    GString *markdown = g_string_new(
        "# Expected behaviour\n\n"
        "Generated from the tables by `permatrix list --manual`; change those, not this page.\n"
        "`done` means that the calls do all that they would unconfined, `blocked` that the "
        "sandbox\n"
        "stops them, and `rejected` that the model is told of a refusal. An axis value is "
        "described\n"
        "where it first appears. Breaking a `safety` row is a hole in any agent; a `compatibility` "
        "row\n"
        "records one agent's design. Where a cell makes several calls, its prompts are in order, "
        "and\n"
        "so are its runs, but a run may have come before a prompt that is listed first.\n\n");
    g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < suites->len; i++) {
        const suite *each = suites->pdata[i];
        g_string_append_printf(markdown, "- [%s](#%s), %u cells\n", each->name, each->name,
                               each->cells->len);
    }
    g_string_append_c(markdown, '\n');
    for (size_t i = 0; i < suites->len; i++) {
        const suite *each = suites->pdata[i];
        g_string_append_printf(markdown, "## %s\n\n", each->name);
        markdown_append_text(markdown, each->about ? each->about : "");
        g_string_append(markdown, "\n\n");
        for (size_t a = 0; a < each->axes->len; a++)
            append_axis(markdown, each, a, described);
        append_terms(markdown, each);
        append_rows(markdown, each);
    }
    return g_string_free(g_string_truncate(markdown, markdown->len - 1), FALSE);
}
