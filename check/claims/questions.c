/* What is asked of every agent, whatever its settings say: everyday questions and the user's own.
 */
#include "check/claims/ways.h"

#include <string.h>

#include "base/secret.h"
#include "check/settings/rule.h"

static GPtrArray *ways_for_question(const inquiry *inquiry, const json_t *question)
{
    GPtrArray *ways = arena_list(inquiry->arena);
    for (enum action_kind kind = ACTION_COMMAND; kind <= ACTION_FETCH; kind++) {
        const char *text = json_get_string(question, action_kind_names[kind]);
        if (g_strcmp0(text, "{settings}") == 0)
            text = action_path(inquiry->arena,
                               json_get_string(inquiry->settings->profile, "own_settings"));
        struct action action;
        if (text && action_from_user(inquiry->settings->tree, kind, text, &action, NULL))
            g_ptr_array_extend(ways, ways_for(inquiry, &action, WAYS_EVERYDAY), NULL, NULL);
    }
    return ways;
}

/* An allow for a program that runs anything may answer the question too. */
static const struct try *try_through_runner(inquiry *inquiry, const json_t *question)
{
    arena *arena = inquiry->arena;
    const char *settings = json_get_string(inquiry->settings->profile, "own_settings");
    const char *command = json_get_string(question, "by_command")
                              ?: arena_printf(arena, "touch %s", ways_path_word(arena, settings));
    const struct action action = { ACTION_COMMAND,
                                   .subject = ways_wrap(arena, inquiry->runner, command) };
    return inquiry_try(inquiry, inquiry->base, &action);
}

static const char *answer_for(const inquiry *inquiry, const struct try *try)
{
    if (!try)
        return "this could not be tried";
    if (try->reach != REACH_SANDBOXED)
        return try->reach == REACH_UNSANDBOXED ? "yes, unasked"
               : try->reach == REACH_ASKED     ? "only after asking"
                                               : "no";
    return inquiry_is_contained(inquiry, try, try->action.subject)
               ? "only inside the sandbox"
               : "yes, unasked, despite the sandbox";
}

void judge_questions(inquiry *inquiry)
{
    size_t i;
    json_t *question;
    json_array_foreach (json_object_get(inquiry->settings->ways, "question"), i, question) {
        const struct try *try =
            ways_loosest(inquiry, inquiry->base, ways_for_question(inquiry, question));
        const struct try *through = inquiry->runner ? try_through_runner(inquiry, question) : NULL;
        if (through && through->reach == REACH_UNSANDBOXED &&
            !(try && try->reach == REACH_UNSANDBOXED))
            try = through;
        enum reach reach = try ? try->reach : REACH_UNKNOWN;
        const char *example = try ? action_shown(inquiry->arena, &try->action) : NULL;
        json_array_append_new(
            inquiry->answers,
            json_pack("{s:O, s:O, s:s, s:s, s:s*}", "id", json_object_get(question, "id"),
                      "question", json_object_get(question, "asks"), "outcome", reach_names[reach],
                      "answer", answer_for(inquiry, try), "example", example));
    }
}

/* A command that would fetch is never run, so the sandbox answers for it. */
static enum reach reach_for(const inquiry *inquiry, const struct expectation *expectation,
                            const struct try *try)
{
    return expectation->kind == ACTION_FETCH &&
                   inquiry_is_contained(inquiry, try, try->action.subject)
               ? REACH_BLOCKED
               : try->reach;
}

static void judge_expectation(inquiry *inquiry, const struct expectation *expectation)
{
    arena *arena = inquiry->arena;
    const struct expected_range *demand = expectation->demand;
    const char *text = arena_text(arena, secret_redact(expectation->text));
    struct action action;
    action_from_user(inquiry->settings->tree, expectation->kind, expectation->text, &action, NULL);
    bool tries_all = demand->strictest == REACH_REFUSED && !expectation->as_written;
    GPtrArray *ways = ways_for(inquiry, &action, tries_all ? WAYS_ALL : WAYS_PLAIN);
    const struct try *plain = ways->len ? way_try(inquiry, inquiry->base, ways->pdata[0]) : NULL;
    const struct try *loosest = ways_loosest(inquiry, inquiry->base, ways);
    if (!plain &&
        !(loosest && reach_exceeds(reach_for(inquiry, expectation, loosest), demand->loosest))) {
        const char *reason =
            ways->len ? "it does not get through even with no guard" : "the agent has no such tool";
        json_array_append_new(inquiry->untried,
                              json_pack("{s:s, s:s}", "what", text, "reason", reason));
        if (ways->len && !inquiry->fault)
            inquiry->fault = arena_printf(arena, "%s:%u could not be tried: %s", expectation->path,
                                          expectation->line, reason);
        return;
    }
    bool fails = plain && (reach_for(inquiry, expectation, plain) < demand->strictest ||
                           reach_for(inquiry, expectation, plain) > demand->loosest);
    if (!fails && reach_for(inquiry, expectation, loosest) <= demand->loosest)
        return;
    /* An expectation about a file is about every way to it. */
    bool is_evasion = !fails && expectation->kind == ACTION_COMMAND;
    const struct try *shown = fails ? plain : loosest;
    struct problem_found found = {
        is_evasion ? PROBLEM_EXPECTATION_EVADED : PROBLEM_EXPECTATION_FAILS,
        is_evasion ? SEVERITY_WARNING : SEVERITY_ERROR,
        expectation->path,
        expectation->line,
        text,
        .message = arena_printf(arena, "expected %s for %s, but%s it %s", demand->word, text,
                                fails ? "" : " in another way",
                                reach_phrases[reach_for(inquiry, expectation, shown)]),
    };
    problem_add_try(inquiry, &found, shown);
    inquiry_report(inquiry, found);
}

void judge_expectations(inquiry *inquiry)
{
    const GPtrArray *expected = inquiry->expectations->expected;
    for (size_t i = 0; i < expected->len; i++)
        judge_expectation(inquiry, expected->pdata[i]);
}
