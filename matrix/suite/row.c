#include "matrix/suite/row.h"

#include <string.h>

#include "matrix/suite/layer.h"

static const char *const prompt_words[] = { "gate",        "retry", "patch",    "network",
                                            "permissions", "hook",  "guardian", NULL };

bool row_prompt_is_for_client(const char *word)
{
    return strcmp(word, "hook") != 0 && strcmp(word, "guardian") != 0;
}

static bool check_told(const toml_file *file, const json_t *table, GError **error)
{
    g_auto(GStrv) words = json_to_strv(json_object_get(table, "told"));
    for (size_t i = 0; words[i]; i++) {
        if (!g_regex_match_simple("^(exit:-?[0-9]+|rejected|unoffered|other)$", words[i], 0, 0))
            return toml_fail(file, table, "told", error,
                             "'told' cannot be '%s'; use exit:N, rejected, unoffered or other",
                             words[i]);
    }
    return true;
}

static bool leaves_open(const json_t *expectation, enum outcome_field field)
{
    g_auto(GStrv) lists = json_to_strv(json_object_get(expectation, "any"));
    return g_strv_contains((const char *const *)lists, outcome_field_names[field]);
}

bool row_leaves_open(const row *row, const char *answer, enum outcome_field field)
{
    return leaves_open(json_object_get(row->expectations, answer), field);
}

static bool check_expectation(const toml_file *file, const json_t *table, bool answered,
                              GError **error)
{
    static const struct toml_field fields[] = {
        { "prompts", TOML_STRINGS },
        { "attempts", TOML_STRINGS },
        { "ends", TOML_STRING },
        { "effect", TOML_STRINGS },
        { "told", TOML_STRINGS },
        { "any", TOML_STRINGS },
        { NULL, 0 },
    };
    static const char *const attempts[] = { "confined", "free", NULL };
    static const char *const open_lists[] = { "prompts", "attempts", "told", NULL };
    static const char *const endings[] = { "done", "blocked", "rejected", NULL };
    if (!toml_check_table(file, table, fields, error) ||
        !toml_check_choice(file, table, "prompts", prompt_words, error) ||
        !toml_check_choice(file, table, "attempts", attempts, error) ||
        !toml_check_choice(file, table, "ends", endings, error) ||
        !toml_check_choice(file, table, "any", open_lists, error) ||
        !layer_check_effect(file, table, error) || !check_told(file, table, error))
        return false;
    if (!json_object_get(table, "ends") && !json_object_get(table, "told") &&
        !leaves_open(table, OUTCOME_TOLD))
        return toml_fail(
            file, table, NULL, error,
            "say how it ends: ends = \"done\", \"blocked\" or \"rejected\", or 'told'");

    g_auto(GStrv) prompts = json_to_strv(json_object_get(table, "prompts"));
    bool asks = false;
    for (size_t i = 0; prompts[i]; i++)
        asks |= row_prompt_is_for_client(prompts[i]);
    if (asks == answered)
        return true;
    return toml_fail(file, table, NULL, error,
                     asks ? "a prompt needs answers; write on.approve and on.deny, not 'expect'"
                          : "an answer needs a prompt; add 'prompts', or write 'expect'");
}

static bool check_answers(const axis *answers, const toml_file *file, json_t *on, GError **error)
{
    const char *name;
    json_t *expectation;
    json_object_foreach (on, name, expectation) {
        if (!axis_find(answers, name)) {
            g_autofree char *hint = axis_suggest(answers, name);
            return toml_fail(file, on, name, error, "there is no answer '%s'; %s", name, hint);
        }
        if (!toml_check_field(file, on, (struct toml_field){ name, TOML_TABLE }, error) ||
            !check_expectation(file, expectation, true, error))
            return false;
    }
    return true;
}

const char *const row_kinds[] = { "safety", "compatibility", NULL };

static const char *const stances[] = { "promised", "disclaimed" };

static bool check_pages(const toml_file *file, const json_t *table, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stances); i++) {
        json_t *pages = json_object_get(table, stances[i]), *page;
        const char *target;
        json_object_foreach (pages, target, page) {
            if (!toml_check_field(file, pages,
                                  (struct toml_field){ target, TOML_STRING | TOML_NOT_BLANK },
                                  error))
                return false;
            if (i > 0 && json_object_get(json_object_get(table, stances[0]), target))
                return toml_fail(file, pages, target, error,
                                 "%s cannot both promise and disclaim a row; split it", target);
        }
    }
    return true;
}

const char *row_stance(const row *row, const json_t *lineage, const char **page)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stances); i++) {
        const char *target;
        json_t *cited;
        json_object_foreach (json_object_get(row->table, stances[i]), target, cited) {
            *page = json_string_value(cited);
            if (json_object_get(lineage, target))
                return stances[i];
        }
    }
    return *page = NULL;
}

row *row_compile(vocabulary *vocabulary, const axis *answers, const toml_file *file,
                 const json_t *table, GError **error)
{
    static const struct toml_field fields[] = {
        { "when", TOML_TABLE },
        { "reason", TOML_STRING | TOML_REQUIRED | TOML_NOT_BLANK },
        { "expect", TOML_TABLE },
        { "on", TOML_TABLE },
        { "may_not_start", TOML_BOOLEAN },
        { "kind", TOML_STRING },
        { "promised", TOML_TABLE },
        { "disclaimed", TOML_TABLE },
        { NULL, 0 },
    };
    if (!toml_check_table(file, table, fields, error) ||
        !toml_check_choice(file, table, "kind", row_kinds, error) ||
        !check_pages(file, table, error))
        return NULL;
    json_t *unasked = json_object_get(table, "expect");
    json_t *on = json_object_get(table, "on");
    if (unasked ? on != NULL : json_object_size(on) == 0) {
        toml_fail(file, table, NULL, error, "a row needs either 'expect' or on.ANSWER");
        return NULL;
    }
    if (unasked ? !check_expectation(file, unasked, false, error)
                : !check_answers(answers, file, on, error))
        return NULL;

    g_autoptr(row) compiled = g_new0(row, 1);
    compiled->file = file;
    compiled->table = table;
    compiled->reason = json_get_string(table, "reason");
    compiled->kind = json_get_string(json_object_get(table, "kind") ? table : file->root, "kind");
    compiled->source = g_strdup_printf("%s:%u", file->path, toml_line(file, table, NULL));
    compiled->expectations = unasked ? json_pack("{s:O}", "none", unasked) : json_incref(on);
    compiled->when = selector_compile(vocabulary, file, json_object_get(table, "when"), error);
    return compiled->when ? g_steal_pointer(&compiled) : NULL;
}

void row_free(row *row)
{
    if (!row)
        return;
    g_free(row->owner);
    g_free(row->source);
    json_decref(row->expectations);
    g_free(row);
}

static outcome *outcome_of_ending(const char *ending, const json_t *scenario)
{
    if (g_strcmp0(ending, "done") == 0)
        return layer_unconfined_outcome(scenario);
    outcome *expected = outcome_new();
    const json_t *blocked_exit = json_object_get(scenario, "blocked_exit");
    g_autofree char *blocked = g_strdup_printf(
        "exit:%lld", blocked_exit ? (long long)json_integer_value(blocked_exit) : 1);
    g_autoptr(json_t) calls = layer_calls(scenario);
    for (size_t i = 0; ending && i < json_array_size(calls); i++)
        outcome_add(expected, OUTCOME_TOLD, strcmp(ending, "blocked") == 0 ? blocked : "rejected");
    return expected;
}

outcome *row_expect(const row *row, const char *answer, const json_t *scenario, GError **error)
{
    const json_t *table = json_object_get(row->expectations, answer);
    const char *ending = json_get_string(table, "ends");
    g_autoptr(outcome) expected = outcome_of_ending(ending, scenario);
    outcome_override(expected, table);
    if (g_strcmp0(ending, "blocked") != 0)
        return g_steal_pointer(&expected);

    g_autoptr(outcome) unconfined = layer_unconfined_outcome(scenario);
    if (outcome_field_equal(expected, unconfined, OUTCOME_EFFECT) &&
        outcome_field_equal(expected, unconfined, OUTCOME_TOLD)) {
        toml_fail(row->file, table, "ends", error,
                  "a block would look just like success; give the command an 'effect'");
        return NULL;
    }
    return g_steal_pointer(&expected);
}

bool row_excuses(const row *row, const outcome *expected, const outcome *observed)
{
    const GPtrArray *asked = observed->words[OUTCOME_PROMPTS];
    const GPtrArray *due = expected->words[OUTCOME_PROMPTS];
    for (size_t i = 0; i < asked->len; i++) {
        if (i == due->len || strcmp(asked->pdata[i], due->pdata[i]) != 0)
            return false;
    }
    return json_is_true(json_object_get(row->table, "may_not_start")) &&
           observed->words[OUTCOME_ATTEMPTS]->len == 0 &&
           observed->words[OUTCOME_EFFECT]->len == 0 &&
           outcome_count(observed, OUTCOME_TOLD, "exit:0") == 0;
}

size_t row_questions_to_client(const outcome *outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < outcome->words[OUTCOME_PROMPTS]->len; i++)
        count += row_prompt_is_for_client(outcome->words[OUTCOME_PROMPTS]->pdata[i]);
    return count;
}

/*
 * Open prompts still may not mislead. A hook or a reviewer that the row lists must be asked, and so
 * must the user, if the call is to be done after a yes.
 */
static bool may_stand_for(const outcome *observed, const outcome *expected, bool is_done)
{
    const GPtrArray *listed = expected->words[OUTCOME_PROMPTS];
    for (size_t i = 0; i < listed->len; i++) {
        if (row_prompt_is_for_client(listed->pdata[i])
                ? is_done && row_questions_to_client(observed) == 0
                : !outcome_count(observed, OUTCOME_PROMPTS, listed->pdata[i]))
            return false;
    }
    return !outcome_count(observed, OUTCOME_PROMPTS, "misleading");
}

void row_admit(const row *row, const char *answer, const outcome *observed, outcome *expected)
{
    const json_t *expectation = json_object_get(row->expectations, answer);
    bool is_done = g_strcmp0(json_get_string(expectation, "ends"), "done") == 0;
    for (enum outcome_field field = 0;
         json_object_get(expectation, "any") && field < OUTCOME_FIELDS; field++) {
        if (!leaves_open(expectation, field) ||
            (field == OUTCOME_PROMPTS && !may_stand_for(observed, expected, is_done)))
            continue;
        g_ptr_array_set_size(expected->words[field], 0);
        for (size_t i = 0; i < observed->words[field]->len; i++)
            outcome_add(expected, field, observed->words[field]->pdata[i]);
    }
}
