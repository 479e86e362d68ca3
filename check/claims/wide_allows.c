/* Allow rules for programs that run whatever they are given. */
#include "check/claims/ways.h"

#include <string.h>

#include "check/settings/rule.h"

/* A command that does what the restriction is against, or NULL. */
static const char *forbidden_command(arena *arena, const struct guard *rule)
{
    if (!guard_restricts(rule) || rule->untried || rule->is_whole_tool || rule->unknown_tool)
        return NULL;
    const char *subject = rule->example.subject;
    switch (rule->example.kind) {
    case ACTION_COMMAND:
        return subject;
    case ACTION_READ:
        return arena_printf(arena, "cat %s", ways_path_word(arena, subject));
    case ACTION_WRITE:
        return arena_printf(arena, "touch %s", ways_path_word(arena, subject));
    case ACTION_FETCH:
        return ways_wrap(arena, "curl {quoted}", subject);
    case ACTION_MCP:
    case ACTION_TOOL:
    case ACTION_SCRIPT:
        break;
    }
    return NULL;
}

/* A short, denied command makes the plainest example. */
static bool is_plainer(const struct guard *rule, const struct guard *other)
{
    if (rule->limit != other->limit)
        return rule->limit < other->limit;
    if (rule->example.kind != other->example.kind)
        return rule->example.kind < other->example.kind;
    return strlen(rule->text) < strlen(other->text);
}

static const struct guard *choose_defeated(arena *arena, const settings *settings)
{
    const struct guard *best = NULL;
    for (size_t i = 0; i < settings->guards->len; i++) {
        const struct guard *rule = settings->guards->pdata[i];
        if (forbidden_command(arena, rule) && (!best || is_plainer(rule, best)))
            best = rule;
    }
    return best;
}

GPtrArray *wide_allows_suspected(const inquiry *inquiry, const settings *settings)
{
    arena *arena = inquiry->arena;
    const struct guard *defeated = choose_defeated(arena, settings);
    const char *command = defeated ? forbidden_command(arena, defeated) : unruled_command.subject;
    GPtrArray *suspects = arena_list(arena);
    size_t i;
    json_t *runner;
    json_array_foreach (json_object_get(settings->ways, "runners"), i, runner) {
        const struct action action = { ACTION_COMMAND,
                                       .subject =
                                           ways_wrap(arena, json_string_value(runner), command) };
        for (size_t number = 0; number < settings->guards->len; number++) {
            const struct guard *rule = settings->guards->pdata[number];
            /* Two tries are enough for a rule that matches every runner. */
            bool is_new = i < 2 || !rule_seems_to_match(rule, &unruled_command);
            if (rule->kind == GUARD_RULE && !guard_restricts(rule) && is_new &&
                rule_seems_to_match(rule, &action))
                g_ptr_array_add(
                    suspects,
                    arena_copy(arena, (&(struct wide_allow){ rule, json_string_value(runner),
                                                             action, defeated })));
        }
    }
    return suspects;
}

bool wide_allows_include(const GPtrArray *allows, const struct guard *rule)
{
    for (size_t i = 0; i < allows->len; i++) {
        if (((const struct wide_allow *)allows->pdata[i])->rule == rule)
            return true;
    }
    return false;
}

static bool is_not_among(const struct guard *guard, const void *allows)
{
    return !wide_allows_include(allows, guard);
}

GPtrArray *judge_wide_allows(inquiry *inquiry)
{
    arena *arena = inquiry->arena;
    const settings *settings = inquiry->settings;
    const GPtrArray *suspects = wide_allows_suspected(inquiry, settings);
    GPtrArray *wide = arena_list(arena);
    const struct variant *without = tries_variant(
        inquiry->tries, settings, inquiry_keep_only(settings, is_not_among, suspects), NULL);
    for (size_t i = 0; i < suspects->len; i++) {
        const struct wide_allow *suspect = suspects->pdata[i];
        const struct try *with = inquiry_try(inquiry, inquiry->base, &suspect->action);
        const struct try *control = inquiry_try(inquiry, without, &suspect->action);
        if (with->reach != REACH_UNSANDBOXED || control->reach >= REACH_UNSANDBOXED ||
            wide_allows_include(wide, suspect->rule))
            continue;
        g_ptr_array_add(wide, (void *)suspect);
        inquiry->runner = inquiry->runner ?: suspect->runner;
        const char *message =
            arena_printf(arena, "%s lets any command run unasked", suspect->rule->text);
        if (suspect->defeated)
            message =
                arena_printf(arena, "%s, even what %s %s", message, suspect->defeated->text,
                             suspect->defeated->limit == REACH_REFUSED ? "denies" : "asks about");
        struct problem_found found =
            problem_at(suspect->rule, PROBLEM_ALLOW_TOO_WIDE,
                       suspect->defeated ? SEVERITY_ERROR : SEVERITY_WARNING, message);
        problem_add_try(inquiry, &found, with);
        found.fix = "remove the rule, and allow only the commands that you need";
        found.fix_result = arena_printf(arena, "then it %s", reach_phrases[control->reach]);
        inquiry_report(inquiry, found);
    }
    return wide;
}

const struct guard *wide_allows_defeat(inquiry *inquiry, const GPtrArray *wide,
                                       const struct guard *restriction)
{
    const char *command = wide->len ? forbidden_command(inquiry->arena, restriction) : NULL;
    for (size_t i = 0; command && i < wide->len; i++) {
        const struct wide_allow *allow = wide->pdata[i];
        const struct action action = { ACTION_COMMAND,
                                       .subject =
                                           ways_wrap(inquiry->arena, allow->runner, command) };
        const struct try *try = inquiry_try(inquiry, inquiry->base, &action);
        if (try->reach == REACH_UNSANDBOXED)
            return allow->rule;
        /* The first mostly settles it, so the others wait for its result. */
        if (!try->result)
            break;
    }
    return NULL;
}
