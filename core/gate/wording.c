#include "core/gate/wording.h"

#include <string.h>

#include "base/text.h"
#include "core/shell/removal.h"

char *gate_check_arguments(const struct gate_context *context, const struct gate_request *request)
{
    const char *policy = approval_policy_name(&context->policy);
    bool is_additional = request->escalation == ESCALATION_ADDITIONAL;
    if (strnlen(request->script, GATE_MAX_SCRIPT_BYTES + 1) > GATE_MAX_SCRIPT_BYTES)
        return g_strdup_printf("`cmd` is longer than %zu MiB; write it to a file and run that",
                               GATE_MAX_SCRIPT_BYTES >> 20);
    if (request->justification && request->escalation == ESCALATION_ABSENT)
        return g_strdup("`justification` requires an explicit `sandbox_permissions`; "
                        "set it or leave the justification out");
    if (request->login == LOGIN_YES && !context->allow_login_shell)
        return g_strdup("login shell is disabled by config; leave `login` out or set it to false");
    if (request->escalation >= ESCALATION_REQUIRED &&
        !approval_policy_asks_about_sandbox(&context->policy))
        return g_strdup_printf(
            "the approval policy is %s, under which you cannot ask for escalated "
            "permissions; the command was not run",
            policy);
    if ((is_additional || request->has_additional_permissions) &&
        !context->additional_permissions_enabled)
        return g_strdup("additional permissions are disabled; they need "
                        "`features.exec_permission_approvals`");
    if (is_additional && context->policy.kind != APPROVAL_ON_REQUEST)
        return g_strdup_printf("the approval policy is %s, and you cannot request additional "
                               "permissions unless it is on-request",
                               policy);
    if (is_additional && !request->has_additional_permissions)
        return g_strdup("missing `additional_permissions`; ask for `network` or `file_system`");
    if (!is_additional && request->has_additional_permissions)
        return g_strdup("`additional_permissions` requires `sandbox_permissions` set to "
                        "`with_additional_permissions`");
    return NULL;
}

static char *forbidden_prefix(const struct prefix_rule *rule)
{
    GString *text = g_string_new("policy forbids commands starting with `");
    for (size_t i = 0; i < rule->length; i++) {
        g_autofree char *choices = g_strjoinv("|", (char **)rule->pattern[i]);
        g_string_append_printf(text, "%s%c", choices, i + 1 < rule->length ? ' ' : '`');
    }
    return g_string_free(text, FALSE);
}

static char *rule_refusal(const struct gate_context *context, const struct prefix_rule *rule)
{
    if (rule->decision == DECISION_FORBIDDEN)
        return rule->justification ? g_strdup(rule->justification) : forbidden_prefix(rule);
    if (context->policy.kind == APPROVAL_NEVER)
        return g_strdup("a rule requires approval, but AskForApproval is set to Never");
    if (!approval_policy_asks_about_rules(&context->policy))
        return g_strdup("a rule requires approval, but AskForApproval::Granular.rules is false");
    return g_strdup("a rule requires a person's approval, and this client cannot ask for it");
}

static char *refusal_cause(const struct gate_context *context, const struct gate_reading *reading)
{
    if (reading->cause == CAUSE_RULE)
        return rule_refusal(context, reading->rule);
    if (reading->cause == CAUSE_FORCED_REMOVAL)
        return g_strdup("rm -f style commands are not permitted; find a safer way");
    if (reading->cause == CAUSE_UNREADABLE)
        return g_strdup("blocked by policy, because it is nested too deeply to tell what it runs");
    return g_strdup("blocked by policy, because no sandbox is available on this machine");
}

char *gate_refusal_text(const struct gate_context *context, const struct gate_verdict *verdict)
{
    g_autofree char *command = text_shell_command((const char *const *)verdict->argv);
    g_autofree char *cause = refusal_cause(context, &verdict->engine);
    return g_strdup_printf("`%s` rejected: %s", command, cause);
}

char *gate_question_text(const struct gate_request *request, const struct gate_verdict *verdict)
{
    const struct prefix_rule *rule = verdict->engine.rule;
    if (verdict->engine.cause != CAUSE_RULE)
        return g_strdup(request->justification);
    g_autofree char *command = text_shell_command((const char *const *)verdict->argv);
    return rule->justification
               ? g_strdup_printf("`%s` requires approval: %s", command, rule->justification)
               : g_strdup_printf("`%s` requires approval by policy", command);
}

const char *gate_placement_notice(const struct gate_reading *reading)
{
    static const char *const notices[] = {
        [PLACEMENT_SANDBOX] = "It will run inside the sandbox.",
        [PLACEMENT_WIDENED] = "It will run inside the sandbox, with the additional permissions.",
        [PLACEMENT_OPEN_WRITES] = "It will run able to write anywhere but the denied paths.",
        [PLACEMENT_UNSANDBOXED] = "It will run without a sandbox.",
    };
    return reading->retries ? "It will run inside the sandbox and, if that denies it, "
                              "may run again without a sandbox."
                            : notices[reading->placement];
}
