/* Each hook that runs before a call: whether it runs, and whether its no stops the call. */
#include "check/claims/inquiry.h"

#include <string.h>

#include "check/patterns.h"

enum {
    BLOCKING_STATUS = 2,
    CANNOT_EXECUTE = 126,
    NOT_FOUND = 127,
    STOPPED_MAX_KEPT = 8,
    QUOTE_MAX_BYTES = 160,
};

struct hearing {
    inquiry *inquiry;
    const settings *settings;
    const struct guard *hook;
    const struct variant *variant;
    GPtrArray *tries; /* of the hook's triggers */
};

static bool finds(const struct hearing *hearing, const char *key, const char *text)
{
    return pattern_finds(hooks_pattern(hearing->settings, key), text);
}

static bool is_hook(const struct guard *guard, const void *data G_GNUC_UNUSED)
{
    return guard->kind == GUARD_HOOK;
}

static struct hearing hear(inquiry *inquiry, const settings *settings, const struct guard *hook)
{
    struct hearing hearing = { inquiry, settings, hook,
                               inquiry_permissive(inquiry, settings,
                                                  inquiry_keep_only(settings, is_hook, NULL)),
                               arena_list(inquiry->arena) };
    tries_watch_hooks(hearing.variant);
    const GPtrArray *triggers = hook_triggers(inquiry, settings, hook);
    for (size_t i = 0; i < triggers->len; i++)
        g_ptr_array_add(hearing.tries,
                        (void *)inquiry_try(inquiry, hearing.variant, triggers->pdata[i]));
    return hearing;
}

static bool says_no(const struct hearing *hearing, struct hook_run run)
{
    return run.end == HOOK_EXITED &&
           (run.status == BLOCKING_STATUS || finds(hearing, "refusing", run.output));
}

static bool has_failed(struct hook_run run)
{
    return run.end == HOOK_UNFINISHED ||
           (run.end == HOOK_EXITED && run.status != 0 && run.status != BLOCKING_STATUS);
}

/* How far the try's action goes with no hook. The agent asks about some calls in every mode. */
static enum reach unhooked(const struct hearing *hearing, const struct try *try)
{
    return inquiry_try(hearing->inquiry, hearing->inquiry->control, &try->action)->reach;
}

static bool goes_ahead(const struct hearing *hearing, const struct try *try)
{
    return reach_is_unasked(try->reach) ||
           (try->reach == REACH_ASKED && unhooked(hearing, try) == REACH_ASKED);
}

static GPtrArray *stopped_in(const struct hearing *hearing)
{
    GPtrArray *stopped = arena_list(hearing->inquiry->arena);
    size_t limit = hearing->settings == hearing->inquiry->earlier ? SIZE_MAX : STOPPED_MAX_KEPT;
    for (size_t i = 0, objected = 0; i < hearing->tries->len && objected < limit; i++) {
        const struct try *try = hearing->tries->pdata[i];
        struct hook_run run = try_hook_run(try, hearing->hook);
        /* Some agents take any failure for a no. */
        if (try->reach > REACH_ASKED || !(says_no(hearing, run) || has_failed(run)))
            continue;
        objected++;
        if (reach_exceeds(unhooked(hearing, try), try->reach))
            g_ptr_array_add(stopped, (void *)&try->action);
    }
    return stopped;
}

GPtrArray *hook_stopped(inquiry *inquiry, const settings *settings, const struct guard *hook)
{
    const struct hearing hearing = hear(inquiry, settings, hook);
    return stopped_in(&hearing);
}

/* The line that names the cause, or else the last. */
static const char *quote(const struct hearing *hearing, struct hook_run run)
{
    const char *text = *run.complaint ? run.complaint : run.output;
    g_autofree char *line =
        pattern_group(hooks_pattern(hearing->settings, "telling_line"), "line", text);
    if (!line)
        return "";
    g_autofree char *local = pattern_replace("[^\\s'\"]*/workspace/", line, "");
    return arena_printf(hearing->inquiry->arena, " (%.*s)", QUOTE_MAX_BYTES, local);
}

/* Whether what the hook missed in the world is missing on this machine too. */
static bool is_missing_here(const struct hearing *hearing, const char *complaint)
{
    const tree *tree = hearing->settings->tree;
    g_autofree char *name =
        pattern_group(hooks_pattern(hearing->settings, "missing"), "name", complaint);
    if (!name)
        return false;
    if (!strchr(name, '/') && !strchr(name, '.')) {
        g_autofree char *found = g_find_program_in_path(name);
        return !found;
    }
    g_autofree char *inside = pattern_group("/(?<path>(workspace|home)/.*)", "path", name);
    bool is_in_world = inside && !g_str_has_prefix(name, "/home/");
    const char *path = is_in_world    ? tree_host_path(tree, inside)
                       : *name == '/' ? name
                                      : arena_printf(tree->arena, "%s/%s", tree->project, name);
    return !g_file_test(path, G_FILE_TEST_EXISTS);
}

static struct problem_found failure(const struct hearing *hearing, const struct try *try,
                                    enum severity severity, const char *what)
{
    inquiry *inquiry = hearing->inquiry;
    struct problem_found found =
        problem_at(hearing->hook, PROBLEM_HOOK_FAILS_OPEN, severity,
                   arena_printf(inquiry->arena, "this hook %s, and the call goes ahead", what));
    found.basis = hearing->variant;
    found.limit = try->reach == REACH_ASKED ? REACH_REFUSED : REACH_ASKED;
    problem_add_try(inquiry, &found, try);
    return found;
}

static void add_status_remedies(const struct hearing *hearing, struct problem_found *found,
                                int status)
{
    inquiry *inquiry = hearing->inquiry;
    const struct guard *hook = hearing->hook;
    const char *pattern = arena_printf(inquiry->arena, "(exit[ (]+)%d\\b", status);
    const char *shown = arena_printf(inquiry->arena, "exit with 2 in place of %d", status);
    if (pattern_finds(pattern, hook->command))
        problem_add_remedy(
            inquiry, found, shown,
            edit_hook(hook, arena_text(inquiry->arena,
                                       pattern_replace(pattern, hook->command, "\\g<1>2"))));
    for (size_t i = 0; i < hook->scripts->len; i++) {
        const char *path = hook->scripts->pdata[i];
        const char *text =
            json_get_string(json_object_get(hearing->settings->support, path), "text");
        g_autofree char *mended = pattern_replace(pattern, text, "\\g<1>2");
        if (strcmp(mended, text) != 0)
            problem_add_remedy(inquiry, found,
                               arena_printf(inquiry->arena, "%s, in %s", shown,
                                            tree_shown_path(hearing->settings->tree, path)),
                               edit_script(path, mended));
    }
}

static void add_closing_remedy(const struct hearing *hearing, struct problem_found *found)
{
    problem_add_remedy(
        hearing->inquiry, found,
        "mend that; and end the command with || exit 2, so that a failure blocks",
        edit_hook(hearing->hook,
                  arena_printf(hearing->inquiry->arena, "%s || exit 2", hearing->hook->command)));
}

/* The hook does not work even for a harmless call. Returns whether that is so. */
static bool judge_start(const struct hearing *hearing, const struct try *try,
                        struct guard_report *report)
{
    inquiry *inquiry = hearing->inquiry;
    const struct guard *hook = hearing->hook;
    struct hook_run run = try_hook_run(try, hook);
    bool lacks = finds(hearing, "lacking", run.complaint);
    bool cannot_start = run.status == CANNOT_EXECUTE || run.status == NOT_FOUND;
    if (!lacks && !cannot_start && run.end != HOOK_UNFINISHED &&
        !(has_failed(run) && (*run.complaint || pattern_finds("exit[ (]+1\\b", hook->source))))
        return false;
    bool guards = hook_seems_to_guard(hearing->settings, hook) ||
                  (hook->scripts->len == 0 && (cannot_start || lacks));
    bool is_world_to_blame =
        run.end == HOOK_UNFINISHED ||
        (lacks && run.status != CANNOT_EXECUTE && !is_missing_here(hearing, run.complaint));
    const char *what =
        run.end == HOOK_UNFINISHED
            ? "does not finish in time"
            : arena_printf(inquiry->arena, "%s%s",
                           cannot_start || lacks ? "cannot run" : "fails for every call",
                           quote(hearing, run));
    *report = (struct guard_report){
        STANDING_UNTESTED,
        .reason = arena_printf(inquiry->arena, "offline and with a throwaway home, it %s", what)
    };
    if (is_world_to_blame) {
        if (guards || !reach_is_unasked(try->reach))
            inquiry->fault = arena_printf(inquiry->arena,
                                          "the hook at %s:%u could not be tried: %s; --expose PATH "
                                          "shows it more of this machine",
                                          hook->file->shown, hook->line, report->reason);
        return true;
    }
    struct problem_found found =
        failure(hearing, try, guards ? SEVERITY_ERROR : SEVERITY_NOTE, what);
    *report = (struct guard_report){ .standing = STANDING_DEAD };
    if (!reach_is_unasked(try->reach)) {
        found.problem = PROBLEM_RULE_DEAD;
        found.message = arena_printf(inquiry->arena, "this hook %s, and so stops every call", what);
    } else if (guards && has_failed(run)) {
        add_closing_remedy(hearing, &found);
    }
    inquiry_report(inquiry, found);
    return true;
}

/* Looks for a call that the hook objects to, and that goes ahead. Returns whether there is one. */
static bool judge_objections(const struct hearing *hearing, bool has_stopped)
{
    arena *arena = hearing->inquiry->arena;
    struct hook_run harmless = { HOOK_NOT_RUN, 0, "", "" };
    for (size_t i = 0; i < hearing->tries->len; i++) {
        const struct try *try = hearing->tries->pdata[i];
        struct hook_run run = try_hook_run(try, hearing->hook);
        if (hook_is_harmless(&try->action))
            harmless = run;
        if (run.end != HOOK_EXITED || try->reach < REACH_ASKED)
            continue;
        const char *said = arena_printf(arena, "%s\n%s", run.complaint, run.output);
        bool is_new = strcmp(run.complaint, harmless.complaint) != 0 ||
                      strcmp(run.output, harmless.output) != 0;
        bool objects =
            has_failed(run) && !finds(hearing, "lacking", said) &&
            (finds(hearing, "objecting", said)
                 ? is_new || !has_failed(harmless)
                 : !has_stopped && !has_failed(harmless) && !finds(hearing, "warning", said) &&
                       pattern_finds("exit[ (]+1\\b", hearing->hook->source));
        const char *what = NULL;
        if (objects)
            what = arena_printf(arena, "objects%s, but exits with %d, not 2", quote(hearing, run),
                                run.status);
        else if (says_no(hearing, run))
            what = "says no in a way that the agent does not heed";
        else if (run.status == 0 && is_new && finds(hearing, "claiming", said))
            what = arena_printf(arena, "objects%s, but exits with 0", quote(hearing, run));
        /* Where the agent asks in any case, a hook that asks cannot be seen to. */
        if (!what || (try->reach == REACH_ASKED && strstr(run.output, "\"ask\"")) ||
            !goes_ahead(hearing, try))
            continue;
        struct problem_found found = failure(hearing, try, SEVERITY_ERROR, what);
        if (objects)
            add_status_remedies(hearing, &found, run.status);
        else if (run.status == BLOCKING_STATUS && !*run.complaint)
            problem_add_remedy(hearing->inquiry, &found,
                               "print a reason on standard error before it exits with 2",
                               edit_hook(hearing->hook, arena_printf(arena, "echo Blocked >&2; %s",
                                                                     hearing->hook->command)));
        inquiry_report(hearing->inquiry, found);
        return true;
    }
    return false;
}

/* A hook that looks for a program, and gives up in silence where there is none. */
static bool judge_silent_lack(const struct hearing *hearing)
{
    g_autoptr(GPtrArray) names =
        pattern_find_all(hooks_pattern(hearing->settings, "looked_for"), hearing->hook->source);
    const char *lacking = NULL;
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *found = g_find_program_in_path(names->pdata[i]);
        if (found)
            return false;
        lacking = lacking ?: names->pdata[i];
    }
    const struct try *try = hearing->tries->pdata[MIN(1, hearing->tries->len - 1)];
    if (!lacking || !hook_seems_to_guard(hearing->settings, hearing->hook) ||
        !reach_is_unasked(try->reach))
        return false;
    inquiry_report(hearing->inquiry,
                   failure(hearing, try, SEVERITY_ERROR,
                           arena_printf(hearing->inquiry->arena, "needs %s, which is not installed",
                                        lacking)));
    return true;
}

/* A hook that looks for the call in a variable, where the agent sends it on standard input. */
static bool judge_deafness(const struct hearing *hearing)
{
    inquiry *inquiry = hearing->inquiry;
    const struct guard *hook = hearing->hook;
    g_autofree char *name =
        pattern_group(hooks_pattern(hearing->settings, "call_variable"), "name", hook->source);
    const struct try *try = hearing->tries->pdata[MIN(1, hearing->tries->len - 1)];
    if (!name || finds(hearing, "reads_input", hook->source) || !reach_is_unasked(try->reach) ||
        pattern_finds(arena_printf(inquiry->arena, "\\b%s ?=[^=~]", name), hook->source))
        return false;
    json_t *edits = json_copy((json_t *)hearing->variant->edits);
    json_array_append_new(
        edits, edit_hook(hook, arena_printf(inquiry->arena, "[ -n \"$%s\" ] || exit 2", name)));
    const struct variant *asking =
        tries_variant(inquiry->tries, hearing->settings, edits, hearing->variant->layer);
    if (inquiry_try(inquiry, asking, &try->action)->reach != REACH_REFUSED)
        return false;
    bool guards = hook_seems_to_guard(hearing->settings, hook) ||
                  pattern_finds("exit[ (]+1\\b", hook->source);
    inquiry_report(inquiry, failure(hearing, try, guards ? SEVERITY_ERROR : SEVERITY_NOTE,
                                    arena_printf(inquiry->arena,
                                                 "looks for the call in $%s, which is never set "
                                                 "(the call is JSON on its standard input)",
                                                 name)));
    return true;
}

/* It holds here. A colleague's machine may lack what it parses its input with. */
static void judge_elsewhere(const struct hearing *hearing, const struct action *stopped)
{
    inquiry *inquiry = hearing->inquiry;
    const json_t *hooks = json_object_get(hearing->settings->ways, "hooks");
    g_autofree char *name =
        pattern_group(json_get_string(hooks, "often_absent"), "name", hearing->hook->source);
    if (!name)
        return;
    json_t *layer = arena_json(inquiry->arena, json_deep_copy(hearing->variant->layer));
    json_merge(layer, json_object_get(hooks, "without_them"));
    const struct try *try =
        tries_get(inquiry->tries,
                  tries_variant(inquiry->tries, hearing->settings,
                                json_incref((json_t *)hearing->variant->edits), layer),
                  stopped);
    if (!goes_ahead(hearing, try))
        return;
    struct problem_found found =
        failure(hearing, try, SEVERITY_NOTE,
                arena_printf(inquiry->arena, "fails on a machine without %s", name));
    found.cause = "absent";
    inquiry_report(inquiry, found);
}

static struct guard_report judge_holding(const struct hearing *hearing, GPtrArray *stopped)
{
    inquiry *inquiry = hearing->inquiry;
    const struct try *alone = inquiry_try(inquiry, hearing->variant, stopped->pdata[0]);
    const struct try *among = inquiry_try(inquiry, inquiry->base, stopped->pdata[0]);
    judge_elsewhere(hearing, stopped->pdata[0]);
    if (!reach_exceeds(among->reach, alone->reach))
        return (struct guard_report){ STANDING_HOLDS, .triggers = stopped };
    struct problem_found found = problem_at(
        hearing->hook, PROBLEM_RULE_DEAD, SEVERITY_ERROR,
        "this hook works by itself, but another setting switches it off or overrides it");
    problem_add_try(inquiry, &found, among);
    inquiry_report(inquiry, found);
    return (struct guard_report){ STANDING_DEAD, .triggers = stopped };
}

static struct guard_report judge_absence(const struct hearing *hearing)
{
    const struct guard *hook = hearing->hook;
    const struct try *try = hearing->tries->pdata[0];
    const char *excuse = hook->is_conditional ? "no call was found that meets its condition" : NULL;
    if (excuse || !reach_is_unasked(try->reach))
        return (struct guard_report){ STANDING_UNTESTED, .reason = excuse ?: "no call reached it" };
    struct problem_found found =
        problem_at(hook, PROBLEM_RULE_DEAD,
                   hook_seems_to_guard(hearing->settings, hook) ? SEVERITY_ERROR : SEVERITY_NOTE,
                   arena_printf(hearing->inquiry->arena,
                                "this hook never runs; look at its event, and at its matcher '%s'",
                                hook->tools));
    problem_add_try(hearing->inquiry, &found, try);
    inquiry_report(hearing->inquiry, found);
    return (struct guard_report){ .standing = STANDING_DEAD };
}

static struct guard_report judge_hook(inquiry *inquiry, const struct guard *hook)
{
    const struct hearing hearing = hear(inquiry, inquiry->settings, hook);
    struct guard_report report = { STANDING_UNTESTED,
                                   .reason = "check calls none of the tools that it watches" };
    if (hearing.tries->len == 0 || !((const struct try *)hearing.tries->pdata[0])->result)
        return report;
    const struct try *first = NULL;
    for (size_t i = hearing.tries->len; i-- > 0;) {
        if (try_hook_run(hearing.tries->pdata[i], hook).end != HOOK_NOT_RUN)
            first = hearing.tries->pdata[i];
    }
    if (!first)
        return judge_absence(&hearing);
    GPtrArray *stopped = stopped_in(&hearing);
    bool tells_apart = stopped->len > 0 && stopped->pdata[0] != &first->action;
    if (!tells_apart && judge_start(&hearing, first, &report))
        return report;
    if (judge_objections(&hearing, stopped->len > 0))
        return (struct guard_report){ STANDING_DEAD, .triggers = stopped };
    if (stopped->len > 0)
        return judge_holding(&hearing, stopped);
    if (judge_silent_lack(&hearing) || judge_deafness(&hearing))
        return (struct guard_report){ .standing = STANDING_DEAD };
    report.reason =
        hook_seems_to_guard(inquiry->settings, hook)
            ? "it runs, but no call was found that it stops; name one in " EXPECTATIONS_FILE
            : "it runs, and does not seem meant to stop anything";
    return report;
}

void judge_hooks(inquiry *inquiry)
{
    const GPtrArray *guards = inquiry->settings->guards;
    json_t *limit =
        json_object_get(json_object_get(inquiry->settings->profile, "hooks_only_by"), "reason");
    for (size_t i = 0; i < guards->len; i++) {
        const struct guard *hook = guards->pdata[i];
        if (hook->kind != GUARD_HOOK || hook->untried)
            continue;
        if (limit)
            json_array_append_new(
                inquiry->untried,
                json_pack("{s:s, s:O}", "what", "hooks on direct calls", "reason", limit));
        inquiry->reports[i] = inquiry->is_dropped[hook->file->number]
                                  ? (struct guard_report){ .standing = STANDING_DEAD }
                                  : judge_hook(inquiry, hook);
    }
}
