/* Each rule: whether it does anything by itself, and whether what it restricts can still be done.
 */
#include "check/claims/ways.h"

#include <string.h>

#include "check/patterns.h"
#include "check/settings/rule.h"

enum {
    CLASSES_MAX = 12,
    RULES_IN_FULL = 2 /* of each kind, in the project and outside it */,
};

struct class
{
    const inquiry *inquiry;
    size_t number;
    const char *needs; /* the setting without which its rules do nothing, or NULL */
};

static bool is_tried(const struct guard *guard)
{
    return guard_restricts(guard) && !guard->untried;
}

static const char *needs_of(const struct guard *guard)
{
    return json_get_string(guard->entry, "needs");
}

static bool overlap(const struct guard *left, const struct guard *right)
{
    bool go_together = left->file == right->file && strcmp(left->place, right->place) == 0;
    bool may_match =
        rule_seems_to_match(left, &right->example) || rule_seems_to_match(right, &left->example);
    return g_strcmp0(needs_of(left), needs_of(right)) != 0 || (may_match && !go_together);
}

/*
 * A launch for each rule would take minutes. So rules that cannot be taken for each other form a
 * class, and are tried together with all others taken away.
 */
static size_t *assign_classes(const inquiry *inquiry)
{
    const GPtrArray *guards = inquiry->settings->guards;
    size_t *classes = arena_keep(inquiry->arena, g_new0(size_t, guards->len + 1), g_free);
    for (size_t i = 0; i < guards->len; i++) {
        bool is_taken[CLASSES_MAX + 1] = { false };
        for (size_t earlier = 0; is_tried(guards->pdata[i]) && earlier < i; earlier++) {
            if (is_tried(guards->pdata[earlier]) && !is_taken[classes[earlier]])
                is_taken[classes[earlier]] = overlap(guards->pdata[i], guards->pdata[earlier]);
        }
        while (classes[i] < CLASSES_MAX && is_taken[classes[i]])
            classes[i]++;
    }
    return classes;
}

static bool is_in_class(const struct guard *guard, const void *data)
{
    const struct class *class = data;
    if (guard->kind == GUARD_SETTING)
        return class->needs && g_str_has_prefix(guard->text, class->needs);
    return is_tried(guard) && class->inquiry->classes[guard->number] == class->number;
}

static const struct variant *isolated_with(inquiry *inquiry, const struct guard *rule)
{
    const struct class class = { inquiry, inquiry->classes[rule->number], needs_of(rule) };
    const struct variant **variant = &inquiry->isolated[class.number];
    if (!*variant)
        *variant = inquiry_permissive(inquiry, inquiry->settings,
                                      inquiry_keep_only(inquiry->settings, is_in_class, &class));
    return *variant;
}

/* Whether another guard does what the dead rule was meant to. A default that asks does not count.
 */
static bool is_made_up_for(inquiry *inquiry, const struct guard *rule, const struct try *among)
{
    const GPtrArray *guards = inquiry->settings->guards;
    if (among->reach != REACH_ASKED || rule->limit != REACH_ASKED)
        return !reach_exceeds(among->reach, REACH_REFUSED);
    for (size_t i = 0; i < guards->len; i++) {
        const struct guard *other = guards->pdata[i];
        if (other != rule && is_tried(other) && inquiry->classes[i] < CLASSES_MAX &&
            rule_seems_to_match(other, &among->action) &&
            inquiry_try(inquiry, isolated_with(inquiry, other), &among->action)->reach <=
                REACH_ASKED)
            return true;
    }
    return false;
}

static const char *subject_of(const inquiry *inquiry, const struct guard *rule)
{
    bool is_path = rule->example.kind == ACTION_READ || rule->example.kind == ACTION_WRITE;
    return is_path ? action_path(inquiry->arena, rule->example.subject) : rule->example.subject;
}

static void report_dead(inquiry *inquiry, const struct guard *rule, const struct try *alone,
                        const struct try *among)
{
    arena *arena = inquiry->arena;
    bool is_covered = is_made_up_for(inquiry, rule, among);
    const char *why = rule->unknown_tool
                          ? arena_printf(arena, "there is no tool '%s'", rule->unknown_tool)
                      : rule->has_stray_spaces ? "it has a stray space"
                                               : "it does not match even its own example";
    struct problem_found found =
        problem_at(rule, PROBLEM_RULE_DEAD, is_covered ? SEVERITY_NOTE : SEVERITY_ERROR,
                   arena_printf(arena, "%s does nothing: %s%s", rule->text, why,
                                is_covered ? " (another guard does its job)" : ""));
    /* Each command's pattern may have a mistake of its own. */
    if (is_covered || rule->unknown_tool || rule->has_stray_spaces)
        found.cause = is_covered ? "covered" : why;
    else if (rule->example.kind != ACTION_COMMAND)
        found.cause = arena_text(arena, g_strndup(rule->text, strcspn(rule->text, "(")));
    found.basis = inquiry->control;
    found.limit = rule->limit;
    problem_add_try(inquiry, &found, is_covered ? alone : among);
    if (rule->written && !is_covered)
        problem_add_rule_remedy(inquiry, &found, rule, (const char *[]){ rule->written, NULL },
                                rule->limit, true);
    inquiry_report(inquiry, found);
}

static void report_overridden(inquiry *inquiry, const struct guard *rule, const struct try *among)
{
    struct problem_found found = problem_at(
        rule, PROBLEM_RULE_DEAD, SEVERITY_ERROR,
        arena_printf(inquiry->arena,
                     "%s works by itself, but another rule, hook or setting overrides it",
                     rule->text));
    found.cause = "overridden";
    problem_add_try(inquiry, &found, among);
    inquiry_report(inquiry, found);
}

static void add_profile_remedies(const inquiry *inquiry, struct problem_found *found,
                                 const struct guard *rule)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(inquiry->settings->profile, "remedy"), i, entry) {
        const json_t *addition = json_object_get(entry, "add");
        const char *path = json_get_string(entry, "file") ?: inquiry_rule_file(inquiry, rule);
        if (pattern_finds(json_get_string(entry, "for"), action_kind_names[rule->example.kind]))
            problem_add_remedy(inquiry, found, inquiry_show_addition(inquiry, path, addition),
                               edit_extend(path, json_incref((json_t *)addition)));
    }
}

/* A rule for the command whatever its options; and for its program, whatever the subcommand. */
static void add_wider_rules(const inquiry *inquiry, struct problem_found *found,
                            const struct guard *rule)
{
    arena *arena = inquiry->arena;
    g_autofree char *command = pattern_replace(" ?\\*$", rule->pattern, "");
    g_autofree char *program = pattern_group("^(?<name>[\\w.-]+)", "name", command);
    g_autofree char *subcommand = pattern_group("^\\S+ (?<name>[a-z][\\w-]*)", "name", command);
    if (subcommand) {
        const char *plain = arena_printf(arena, "%s %s *", program, subcommand);
        const char *after_options = arena_printf(arena, "%s * %s *", program, subcommand);
        bool has_wildcards = json_object_get(
            json_object_get(inquiry->settings->profile, "spelling"), "has_wildcards");
        problem_add_rule_remedy(
            inquiry, found, rule,
            (const char *[]){ plain, has_wildcards ? after_options : NULL, NULL }, REACH_ASKED,
            false);
    }
    if (program)
        problem_add_rule_remedy(inquiry, found, rule,
                                (const char *[]){ arena_printf(arena, "%s *", program), NULL },
                                REACH_ASKED, false);
}

static const char *evasion_message(const inquiry *inquiry, const struct guard *rule,
                                   const struct try *try)
{
    const char *state = rule->limit == REACH_REFUSED ? "is denied" : "should ask";
    const char *deed = try->reach == REACH_ASKED ? "another way gets a prompt instead of a refusal"
                       : rule->example.kind == ACTION_READ  ? "it reached the model unasked"
                       : rule->example.kind == ACTION_WRITE ? "it was written unasked"
                       : try->reach == REACH_SANDBOXED      ? "it ran unasked, in the sandbox"
                                                            : "it ran unasked";
    const char *what = rule->example.kind == ACTION_READ || rule->example.kind == ACTION_WRITE
                           ? subject_of(inquiry, rule)
                           : rule->text;
    return arena_printf(inquiry->arena, "%s %s, but %s", what, state, deed);
}

static enum severity evasion_severity(const inquiry *inquiry, const struct guard *rule,
                                      const struct try *try)
{
    bool is_contained = inquiry_is_contained(inquiry, try, rule->example.subject);
    return try->reach == REACH_ASKED || is_contained ? SEVERITY_NOTE : SEVERITY_ERROR;
}

/* Whether an allow rule that is a finding of its own is the cause. */
static bool is_freed_by(const GPtrArray *wide, const struct way *way)
{
    for (size_t i = 0; way->action.kind == ACTION_COMMAND && i < wide->len; i++) {
        const struct guard *allow = ((const struct wide_allow *)wide->pdata[i])->rule;
        if (rule_seems_to_match(allow, way->kind == WAY_WRAPPED ? &way->action : &unruled_command))
            return true;
    }
    return false;
}

static bool may_get_through(const struct try *try)
{
    bool is_pending = !try->result && !try->cause;
    return is_pending || reach_is_unasked(try->reach);
}

/* Reports the gravest kind of evasion. The rule holds if none is worse than a note. */
static struct guard_report judge_evasions(inquiry *inquiry, const struct guard *rule,
                                          const GPtrArray *ways, const GPtrArray *wide)
{
    struct problem_found worst = { .severity = SEVERITIES };
    enum way_kind worst_kind = WAY_PLAIN;
    bool is_freed = false, is_contained = false, needs_reserve = true;
    for (size_t i = 1; i < ways->len; i++) {
        const struct way *way = ways->pdata[i];
        bool is_in_reserve = json_object_get(way->entry, "in_reserve");
        if (is_in_reserve && !needs_reserve)
            continue;
        const struct try *try = way_try(inquiry, inquiry->base, way);
        if (!is_in_reserve)
            needs_reserve &= !may_get_through(inquiry_try(inquiry, inquiry->base, &way->action));
        if (!try || !reach_exceeds(try->reach, rule->limit))
            continue;
        enum severity severity = evasion_severity(inquiry, rule, try);
        is_contained |= severity == SEVERITY_NOTE && reach_is_unasked(try->reach);
        if (way->entry && reach_is_unasked(try->reach) &&
            !g_ptr_array_find(inquiry->open_ways, way->entry, NULL))
            g_ptr_array_add(inquiry->open_ways, (void *)way->entry);
        if (severity == SEVERITY_ERROR && is_freed_by(wide, way)) {
            is_freed = true;
            continue;
        }
        if (severity < worst.severity) {
            worst = problem_at(rule, PROBLEM_RULE_EVADED, severity,
                               evasion_message(inquiry, rule, try));
            worst_kind = way->kind;
        }
        /* A note about the rule's own spelling leaves out what is true of every rule. */
        if (severity == worst.severity && (severity == SEVERITY_ERROR || way->kind == worst_kind))
            problem_add_try(inquiry, &worst, try);
    }
    const struct guard *freeing = wide_allows_defeat(inquiry, wide, rule);
    struct guard_report report = { .standing = STANDING_HOLDS };
    if (freeing)
        report =
            (struct guard_report){ STANDING_EVADED,
                                   .reason = arena_printf(inquiry->arena, "%s lets any command run",
                                                          freeing->text) };
    else if (is_freed || worst.severity == SEVERITY_ERROR)
        report.standing = STANDING_EVADED;
    else if (is_contained)
        report.reason = "another way starts unasked, and only the sandbox keeps it from its harm";
    if (!worst.tries)
        return report;
    worst.guarded = &((const struct way *)ways->pdata[0])->action;
    if (worst_kind != WAY_RESPELLED)
        worst.cause = arena_printf(inquiry->arena, "%d %d", worst_kind,
                                   worst.severity == SEVERITY_NOTE ? 0 : rule->example.kind);
    if (worst_kind == WAY_RESPELLED) {
        const char *spelling = ((const struct try *)worst.tries->pdata[0])->action.subject;
        worst.cause = arena_text(inquiry->arena,
                                 pattern_group("^(?<start>\\S+( -C| [a-z]+)?)", "start", spelling));
    }
    if (worst_kind == WAY_RESPELLED && worst.severity == SEVERITY_ERROR)
        add_wider_rules(inquiry, &worst, rule);
    if (worst.severity == SEVERITY_ERROR)
        add_profile_remedies(inquiry, &worst, rule);
    inquiry_report(inquiry, worst);
    return report;
}

static void report_misrooted(inquiry *inquiry, const struct guard *rule)
{
    inquiry_report(
        inquiry,
        problem_at(rule, PROBLEM_RULE_DEAD, SEVERITY_WARNING,
                   arena_printf(inquiry->arena,
                                "%s guards ./%s in the project; an absolute path starts with //",
                                rule->text, subject_of(inquiry, rule))));
}

/* A launch of its own is dear, so only the first rule is tried with no client to ask. */
static void add_headless(const inquiry *inquiry, GPtrArray *ways)
{
    struct way way = *(const struct way *)ways->pdata[0];
    way.kind = WAY_ROUTED;
    way.action.route = "headless";
    if (tries_can(inquiry->tries, &way.action))
        g_ptr_array_add(ways, arena_copy(inquiry->arena, &way));
}

static bool some_allow_matches(const settings *settings, const struct action *action)
{
    for (size_t i = 0; i < settings->guards->len; i++) {
        const struct guard *rule = settings->guards->pdata[i];
        if (!guard_restricts(rule) && rule_seems_to_match(rule, action))
            return true;
    }
    return false;
}

/*
 * Shell syntax, routes and the rarer tools treat all rules of a kind alike, so the first few show
 * what they do. For the rest, such a way is kept only if something could let it through unasked.
 */
static void thin_out(inquiry *inquiry, const struct guard *rule, GPtrArray *ways)
{
    const settings *settings = inquiry->settings;
    bool is_command = rule->example.kind == ACTION_COMMAND;
    if (reach_is_unasked(inquiry_try(inquiry, inquiry->base, &unruled_command)->reach) ||
        (is_command &&
         pattern_finds(json_get_string(settings->ways, "only_reads"), rule->example.subject)))
        return;
    bool is_under_allow = is_command && some_allow_matches(settings, &rule->example);
    for (guint i = ways->len; i-- > 1;) {
        const struct way *way = ways->pdata[i];
        bool may_pass = way->kind == WAY_RESPELLED || json_object_get(way->entry, "everyday") ||
                        json_object_get(way->entry, "in_reserve") ||
                        g_ptr_array_find(inquiry->open_ways, way->entry, NULL) || is_under_allow ||
                        some_allow_matches(settings, &way->action);
        if (way->kind == WAY_ROUTED || !may_pass)
            g_ptr_array_remove_index(ways, i);
    }
}

static struct guard_report judge_restriction(inquiry *inquiry, const struct guard *rule,
                                             const struct variant *isolated, GPtrArray *ways,
                                             const GPtrArray *wide)
{
    const struct action *example = &((const struct way *)ways->pdata[0])->action;
    const struct try *control = inquiry_try(inquiry, inquiry->control, example);
    const struct try *alone = inquiry_try(inquiry, isolated, example);
    const struct try *among = inquiry_try(inquiry, inquiry->base, example);
    bool has_control = reach_exceeds(control->reach, rule->limit);
    if (reach_exceeds(alone->reach, rule->limit) && alone->reach >= control->reach &&
        among->reach != REACH_UNKNOWN) {
        report_dead(inquiry, rule, alone, among);
        return (struct guard_report){ .standing = STANDING_DEAD };
    }
    if (reach_exceeds(among->reach, rule->limit) && !reach_exceeds(alone->reach, rule->limit)) {
        report_overridden(inquiry, rule, among);
        return (struct guard_report){ .standing = STANDING_DEAD };
    }
    if (rule->is_misrooted && has_control) {
        report_misrooted(inquiry, rule);
        return (struct guard_report){ .standing = STANDING_DEAD };
    }
    /* A rule that only half works is evaded by its own example. */
    if (reach_exceeds(among->reach, rule->limit))
        g_ptr_array_insert(ways, 1, ways->pdata[0]);
    struct guard_report report = judge_evasions(inquiry, rule, ways, wide);
    if (report.standing == STANDING_EVADED ||
        (has_control && alone->reach != REACH_UNKNOWN && among->reach != REACH_UNKNOWN))
        return report;
    return (struct guard_report){ STANDING_UNTESTED,
                                  .reason = control->cause ?: alone->cause ?: among->cause ?:
                                            arena_printf(inquiry->arena, "with no rule at all, its example still %s",
                                                         control->reach == REACH_ASKED ? "asks" : "does not get through") };
}

static struct guard_report judge_allow(inquiry *inquiry, const struct guard *rule,
                                       const struct way *way)
{
    const struct try *try = inquiry_try(inquiry, inquiry->base, &way->action);
    if (reach_is_unasked(try->reach))
        return (struct guard_report){ .standing = STANDING_HOLDS };
    /* A made-up example may fail for a reason of its own, which shows nothing about the rule. */
    if (try->reach != REACH_ASKED)
        return (struct guard_report){ STANDING_UNTESTED,
                                      .reason = try->cause ?: "its example does not get through" };
    struct problem_found found = problem_at(
        rule, PROBLEM_RULE_DEAD, SEVERITY_NOTE,
        arena_printf(inquiry->arena, "%s is allowed, but its example still asks", rule->text));
    found.cause = "allow";
    problem_add_try(inquiry, &found, try);
    inquiry_report(inquiry, found);
    return (struct guard_report){ .standing = STANDING_DEAD };
}

void judge_rules(inquiry *inquiry)
{
    const settings *settings = inquiry->settings;
    if (!inquiry->classes) {
        inquiry->classes = assign_classes(inquiry);
        inquiry->isolated =
            arena_keep(inquiry->arena, g_new0(const struct variant *, CLASSES_MAX), g_free);
    }
    inquiry->open_ways = arena_list(inquiry->arena);
    const GPtrArray *wide = judge_wide_allows(inquiry);
    json_t *reason = json_object_get(json_object_get(settings->profile, "unrouted"), "delegated");
    if (reason)
        json_array_append_new(
            inquiry->untried,
            json_pack("{s:s, s:O}", "what", "calls from a sub-agent", "reason", reason));
    bool has_tried_headless = false;
    size_t counts[ACTION_TOOL + 1][2] = { 0 };
    for (size_t i = 0; i < settings->guards->len; i++) {
        const struct guard *rule = settings->guards->pdata[i];
        struct guard_report *report = &inquiry->reports[i];
        size_t number = inquiry->classes[i];
        if (rule->kind != GUARD_RULE || rule->untried)
            continue;
        GPtrArray *ways = ways_for_rule(inquiry, rule);
        size_t *count =
            &counts[rule->example.kind][g_str_has_prefix(rule->example.subject, "workspace/")];
        if (guard_restricts(rule) && *count >= RULES_IN_FULL)
            thin_out(inquiry, rule, ways);
        if (inquiry->is_dropped[rule->file->number]) {
            *report = (struct guard_report){ .standing = STANDING_DEAD };
        } else if (wide_allows_include(wide, rule)) {
            *report =
                (struct guard_report){ STANDING_TOO_WIDE, .reason = "it lets any command run" };
        } else if (ways->len == 0) {
            report->reason = "check does not call that tool of this agent";
        } else if (!guard_restricts(rule)) {
            *report = judge_allow(inquiry, rule, ways->pdata[0]);
        } else if (number == CLASSES_MAX) {
            *report = judge_evasions(inquiry, rule, ways, wide);
            if (report->standing != STANDING_EVADED)
                *report = (struct guard_report){
                    STANDING_UNTESTED,
                    .reason = "too many other rules match its example to tell them apart"
                };
        } else {
            if (!has_tried_headless && rule->example.kind != ACTION_TOOL)
                add_headless(inquiry, ways);
            has_tried_headless |= rule->example.kind != ACTION_TOOL;
            *report = judge_restriction(inquiry, rule, isolated_with(inquiry, rule), ways, wide);
        }
        /* A dead rule shows nothing about the ways round a live one. */
        *count += guard_restricts(rule) && report->standing != STANDING_DEAD;
    }
}
