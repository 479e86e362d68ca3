#include "core/explain/account.h"

#include <string.h>

#include "base/text.h"
#include "core/approval/guardian.h"
#include "core/config/sandbox_policy.h"

static const char *const CAUSES[] = {
    [CAUSE_NONE] = NULL,
    [CAUSE_BAD_ARGUMENTS] = "arguments",
    [CAUSE_RULE] = "rule",
    [CAUSE_FORCED_REMOVAL] = "forced-removal",
    [CAUSE_UNREADABLE] = "too-deep",
    [CAUSE_ESCALATION] = "escalation",
    [CAUSE_UNTRUSTED] = "untrusted",
    [CAUSE_NO_SANDBOX] = "no-sandbox",
};

static const char *const WITHDRAWALS[] = {
    [STEP_OPAQUE_ALLOW] = "an allow never covers a script that cannot be split",
    [STEP_MISREAD] = "the shell would run other words than the rule matched",
    [STEP_WRITABLE_PROGRAM] = "the program could be one that a sandboxed command wrote",
    [STEP_WRITABLE_REPOSITORY] = "git would obey settings that a sandboxed command can write",
    [STEP_UNPINNED_PROGRAM] = "host_executable in a symlinked file does not list this path",
    [STEP_LINKED_ALLOW] = "the allow rule is in a symlinked file, which can only restrict",
};

static json_t *text_json(const char *text)
{
    return text ? json_string_lossy(text, strlen(text)) : json_null();
}

static json_t *words_json(GStrv words)
{
    return words ? json_from_strv((const char *const *)words) : json_null();
}

static json_t *rule_json(const struct prefix_rule *rule)
{
    json_t *pattern = json_array();
    for (size_t i = 0; i < rule->length; i++) {
        const char *const *tokens = rule->pattern[i];
        json_array_append_new(pattern, tokens[1] ? json_from_strv(tokens) : text_json(tokens[0]));
    }
    return json_pack("{ss so so so si sb}", "decision", decision_name(rule->decision), "pattern",
                     pattern, "justification", text_json(rule->justification), "file",
                     text_json(rule->origin.path), "line", rule->origin.line, "symlinked",
                     rule->origin.through_symlink);
}

/* In the order in which they get the question. */
static json_t *approvers_json(const config *config, enum gate_action action)
{
    json_t *approvers = json_array();
    for (size_t i = 0; action == GATE_ASK && i < config->hooks->len; i++) {
        const struct config_hook *hook = &g_array_index(config->hooks, struct config_hook, i);
        if (hook->event == HOOK_PERMISSION_REQUEST && hook->runs &&
            config_hook_applies(hook, "Bash")) {
            json_array_append_new(approvers, json_string("hook"));
            break;
        }
    }
    if (action == GATE_ASK || action == GATE_ASK_HUMAN) {
        bool is_reviewed = action == GATE_ASK && guardian_is_routed(config);
        json_array_append_new(approvers, json_string(is_reviewed ? "guardian" : "user"));
    }
    return approvers;
}

static json_t *reading_json(const config *config, const struct gate_reading *reading)
{
    static const char *const decisions[] = { "forbidden", "prompt", "prompt", "allow" };
    static const char *const placements[] = { "sandbox", "widened", "open-writes", "unsandboxed" };
    static const char *const retries[] = { "never", "ask", "unasked" };
    bool may_run = reading->action != GATE_REFUSE;
    enum approver approver = reading->action == GATE_RUN ? APPROVER_NOBODY
                             : reading->action == GATE_ASK && guardian_is_routed(config)
                                 ? APPROVER_GUARDIAN
                                 : APPROVER_USER;
    bool is_sandboxed = reading->placement != PLACEMENT_UNSANDBOXED;
    return json_pack("{ss so ss? so so ss? ss?}", "decision", decisions[reading->action],
                     "sandboxed",
                     reading->action == GATE_RUN ? json_boolean(is_sandboxed) : json_null(),
                     "cause", CAUSES[reading->cause], "rule",
                     reading->cause == CAUSE_RULE ? rule_json(reading->rule) : json_null(), "asks",
                     approvers_json(config, reading->action), "placement",
                     may_run ? placements[reading->placement] : NULL, "retry",
                     may_run && is_sandboxed ? retries[gate_retry(reading, approver)] : NULL);
}

static json_t *setting_json(const char *value, struct config_origin origin)
{
    g_autofree char *place = config_origin_text(origin);
    return json_pack("{so so}", "value", text_json(value), "from", text_json(place));
}

static json_t *hooks_json(const config *config)
{
    json_t *hooks = json_array();
    for (size_t i = 0; i < config->hooks->len; i++) {
        const struct config_hook *hook = &g_array_index(config->hooks, struct config_hook, i);
        if (hook->event == HOOK_PRE_TOOL_USE && hook->runs && config_hook_applies(hook, "Bash"))
            json_array_append_new(hooks, setting_json(hook->command, hook->origin));
    }
    return hooks;
}

static const char *danger_name(enum gate_step_kind kind)
{
    if (kind == STEP_FORCED_REMOVAL || kind == STEP_FOUND_REMOVAL)
        return CAUSES[CAUSE_FORCED_REMOVAL];
    return kind == STEP_TOO_DEEP || kind == STEP_FOUND_TOO_DEEP ? CAUSES[CAUSE_UNREADABLE] : NULL;
}

/* Adds the key, and tells whether it is new. The engine finds again most of what Codex finds. */
static bool is_news(GHashTable *told, GStrv words, const struct gate_step *step)
{
    g_autofree char *command = text_shell_command((const char *const *)words);
    const char *danger = danger_name(step->kind);
    return g_hash_table_add(
        told, g_strdup_printf("%p %s %s", (const void *)step->rule, danger ? danger : "", command));
}

static void add_steps(json_t *account, const GArray *steps)
{
    json_t *segments = json_array(), *hidden = json_array(), *withdrawn = json_array();
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *segment = NULL;
    GStrv segment_words = NULL;
    bool is_plain = false;
    for (size_t i = 0; i < steps->len; i++) {
        const struct gate_step *step = &g_array_index(steps, struct gate_step, i);
        if (step->kind == STEP_SEGMENT || step->kind == STEP_OPAQUE) {
            is_plain = step->kind == STEP_SEGMENT;
            segment_words = step->words;
            segment = json_pack("{so s[] sn}", "words", words_json(step->words), "rules", "danger");
            json_array_append_new(segments, segment);
        } else if (step->kind < STEP_FOUND_RULE) {
            is_news(told, segment_words, step);
            if (step->rule)
                json_array_append_new(json_object_get(segment, "rules"), rule_json(step->rule));
            else
                json_object_set_new(segment, "danger", json_string(danger_name(step->kind)));
        } else if (step->kind >= STEP_OPAQUE_ALLOW) {
            json_array_append_new(withdrawn, json_pack("{so ss}", "words", words_json(step->words),
                                                       "why", WITHDRAWALS[step->kind]));
        } else if (is_news(told, step->words, step)) {
            json_array_append_new(hidden,
                                  json_pack("{so so ss?}", "words", words_json(step->words), "rule",
                                            step->rule ? rule_json(step->rule) : json_null(),
                                            "danger", danger_name(step->kind)));
        }
    }
    json_object_update_new(account, json_pack("{sb so so so}", "plain", is_plain, "segments",
                                              segments, "found", hidden, "withdrawn", withdrawn));
}

json_t *explain_account(const config *config, const struct gate_verdict *verdict)
{
    json_t *account = reading_json(config, &verdict->engine);
    const char *profile =
        config->profile_name ? config->profile_name : sandbox_mode_of(config->profile);
    json_object_update_new(
        account,
        json_pack("{so so so so so so so so}", "codex", reading_json(config, &verdict->codex),
                  "argv", words_json(verdict->argv), "policy",
                  setting_json(approval_policy_name(&config->approval_policy),
                               config->origins.approval_policy),
                  "permissions", setting_json(profile, config->origins.profile), "pre_tool_hooks",
                  hooks_json(config), "refusal", text_json(verdict->refusal), "reason",
                  text_json(verdict->reason), "amendment", words_json(verdict->amendment)));
    add_steps(account, verdict->steps);
    return account;
}
