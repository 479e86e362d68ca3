#include "core/gate/gate.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "core/gate/assessment.h"
#include "core/gate/program.h"
#include "core/gate/wording.h"
#include "core/rules/amend.h"
#include "core/shell/plain.h"

bool escalation_from_name(const char *name, enum escalation *escalation, GError **error)
{
    static const char *const names[] = { "use_default", "require_escalated",
                                         "with_additional_permissions", NULL };
    for (size_t i = 0; names[i]; i++) {
        if (strcmp(name, names[i]) == 0) {
            *escalation = ESCALATION_USE_DEFAULT + i;
            return true;
        }
    }
    g_autofree char *hint = text_suggest(name, names);
    return error_set(error, "unknown sandbox_permissions '%s'; %s", name, hint);
}

static bool is_restricted(const struct gate_context *context)
{
    return context->profile->filesystem == FILESYSTEM_RESTRICTED;
}

static bool lacks_sandbox(const struct gate_context *context)
{
    return context->no_sandbox_backend && profile_confines(context->profile);
}

/* Why a harmless segment that no rule matches needs a question, if it does. */
static enum gate_cause fallback_cause(const struct gate_context *context,
                                      const struct gate_request *request)
{
    if (request->escalation >= ESCALATION_REQUIRED && is_restricted(context))
        return CAUSE_ESCALATION;
    return context->policy.kind == APPROVAL_UNTRUSTED ? CAUSE_UNTRUSTED : CAUSE_NONE;
}

/* Of equally strict causes, the first stays. */
static void restrict_to(struct gate_reading *reading, enum gate_action action,
                        enum gate_cause cause)
{
    if (action < reading->action) {
        reading->action = action;
        reading->cause = cause;
    }
}

static enum gate_action rule_action(const struct gate_context *context, enum decision decision)
{
    if (decision == DECISION_FORBIDDEN || !approval_policy_asks_about_rules(&context->policy))
        return GATE_REFUSE;
    if (decision == DECISION_PROMPT_USER)
        return context->client_asks_humans ? GATE_ASK_HUMAN : GATE_REFUSE;
    return GATE_ASK;
}

static enum placement place(const struct gate_context *context, const struct gate_request *request,
                            const struct findings *findings, bool asks)
{
    bool is_escalated = request->escalation == ESCALATION_REQUIRED;
    if (!profile_confines(context->profile))
        return PLACEMENT_UNSANDBOXED;
    if (profile_has_deny_entries(context->profile)) {
        if (is_escalated && asks)
            return PLACEMENT_OPEN_WRITES;
    } else if (is_escalated || (!asks && !findings->any_unmatched)) {
        return PLACEMENT_UNSANDBOXED;
    }
    return request->escalation == ESCALATION_ADDITIONAL && asks ? PLACEMENT_WIDENED
                                                                : PLACEMENT_SANDBOX;
}

static struct gate_reading conclude(const struct gate_context *context,
                                    const struct gate_request *request,
                                    const struct findings *findings)
{
    const struct approval_policy *policy = &context->policy;
    struct gate_reading reading = { .action = GATE_RUN, .rule = findings->rule };
    enum gate_cause danger =
        findings->danger == DANGER_TOO_DEEP ? CAUSE_UNREADABLE : CAUSE_FORCED_REMOVAL;
    if (findings->rule && findings->rule->decision == DECISION_FORBIDDEN)
        restrict_to(&reading, GATE_REFUSE, CAUSE_RULE);
    if (findings->danger && policy->kind == APPROVAL_NEVER)
        restrict_to(&reading, GATE_REFUSE, danger);
    if (findings->rule)
        restrict_to(&reading, rule_action(context, findings->rule->decision), CAUSE_RULE);
    if (findings->danger)
        restrict_to(&reading, GATE_ASK, danger);
    if (findings->any_unmatched && fallback_cause(context, request))
        restrict_to(&reading, GATE_ASK, fallback_cause(context, request));

    reading.placement = place(context, request, findings, reading.action != GATE_RUN);
    bool has_denials = profile_has_deny_entries(context->profile);
    if (lacks_sandbox(context) && reading.placement != PLACEMENT_UNSANDBOXED) {
        bool may_ask = approval_policy_asks_about_sandbox(policy) && !has_denials;
        restrict_to(&reading, may_ask ? GATE_ASK : GATE_REFUSE, CAUSE_NO_SANDBOX);
        reading.placement = PLACEMENT_UNSANDBOXED;
    }
    reading.retries = reading.placement != PLACEMENT_UNSANDBOXED && !has_denials &&
                      policy->kind != APPROVAL_ON_REQUEST &&
                      approval_policy_asks_about_sandbox(policy);
    return reading;
}

/* A question that only the engine asks must not open what Codex, unasked, keeps closed. */
static struct gate_reading no_looser(struct gate_reading engine, const struct gate_reading *codex)
{
    enum placement placement = MIN(engine.placement, codex->placement);
    bool retries = engine.retries;
    if (codex->action < engine.action || codex->action == GATE_REFUSE)
        engine = *codex;
    engine.placement = placement;
    engine.retries = retries;
    return engine;
}

static const struct segment *segment_at(const struct assessment *assessment, size_t index)
{
    return &g_array_index(assessment->segments, struct segment, index);
}

static bool needs_question(const struct segment *segment, bool asks_for_all)
{
    return segment->dangerous_words > 0 || (asks_for_all && segment->allowed_words == 0);
}

/* Nothing is proposed that could not be saved, or would not be honoured. */
static bool could_be_allowed_by(const struct segment *segment, const char *const *prefix)
{
    return !segment->cannot_be_allowed && !amendment_is_banned(prefix) &&
           g_strv_length((char **)prefix) >= segment->dangerous_words;
}

static bool would_be_allowed(const struct segment *segment, const struct gate_context *context,
                             const struct gate_request *request)
{
    const char *const *prefix = request->prefix_rule;
    const char *program = segment->argv[0];
    if (!could_be_allowed_by(segment, prefix))
        return false;
    for (size_t i = 1; prefix[i]; i++) {
        if (g_strcmp0(prefix[i], segment->argv[i]) != 0)
            return false;
    }
    return strcmp(prefix[0], program) == 0 ||
           (strcmp(prefix[0], shell_base_name(program)) == 0 &&
            !program_is_replaceable(context->profile, program, request->cwd));
}

/* Whether the model's prefix, as an allow rule, would do away with every question. */
static bool would_settle(const struct gate_context *context, const struct gate_request *request,
                         const struct assessment *assessment, bool asks_for_all)
{
    const char *const *prefix = request->prefix_rule;
    if (!prefix || !prefix[0] || assessment->engine.any_matched)
        return false;
    for (size_t i = 0; i < assessment->segments->len; i++) {
        const struct segment *segment = segment_at(assessment, i);
        if (needs_question(segment, asks_for_all) && !would_be_allowed(segment, context, request))
            return false;
    }
    return true;
}

static GStrv propose_segment(const struct segment *segment)
{
    if (!could_be_allowed_by(segment, segment->argv))
        return NULL;
    return g_strdupv((char **)segment->argv);
}

static GStrv propose(const struct gate_context *context, const struct gate_request *request,
                     const struct assessment *assessment)
{
    if (assessment->engine.rule || !approval_policy_asks_about_sandbox(&context->policy))
        return NULL;
    bool asks_for_all = fallback_cause(context, request) || lacks_sandbox(context);
    if (would_settle(context, request, assessment, asks_for_all))
        return g_strdupv((char **)request->prefix_rule);
    for (size_t i = 0; i < assessment->segments->len; i++) {
        if (needs_question(segment_at(assessment, i), asks_for_all))
            return propose_segment(segment_at(assessment, i));
    }
    return NULL;
}

static void add_proposals(struct gate_verdict *verdict, const struct gate_context *context,
                          const struct gate_request *request, const struct assessment *assessment)
{
    if (context->ignore_allow_rules)
        return;
    if (verdict->engine.action != GATE_RUN) {
        verdict->amendment = propose(context, request, assessment);
        verdict->retry_amendment = verdict->engine.retries ? g_strdupv(verdict->amendment) : NULL;
    } else if (verdict->engine.retries && !assessment->engine.any_matched) {
        verdict->retry_amendment = propose_segment(segment_at(assessment, 0));
    }
}

static struct gate_verdict *decide(const struct gate_context *context,
                                   const struct gate_request *request, GArray *steps)
{
    bool is_login = request->login == LOGIN_YES ||
                    (request->login == LOGIN_ABSENT && context->allow_login_shell);
    const char *const argv[] = { request->shell, is_login ? "-lc" : "-c", request->script, NULL };
    struct gate_verdict *verdict = g_new0(struct gate_verdict, 1);
    verdict->argv = g_strdupv((char **)argv);
    verdict->steps = steps;
    verdict->refusal = gate_check_arguments(context, request);
    if (verdict->refusal) {
        verdict->engine = verdict->codex =
            (struct gate_reading){ .action = GATE_REFUSE, .cause = CAUSE_BAD_ARGUMENTS };
        return verdict;
    }

    __attribute__((cleanup(assessment_clear))) struct assessment assessment = { 0 };
    assessment_init(&assessment, context, argv, request->cwd, steps);
    verdict->codex = conclude(context, request, &assessment.codex);
    verdict->engine = no_looser(conclude(context, request, &assessment.engine), &verdict->codex);

    if (verdict->engine.action == GATE_REFUSE) {
        verdict->refusal = gate_refusal_text(context, verdict);
        return verdict;
    }
    if (verdict->engine.action != GATE_RUN)
        verdict->reason = gate_question_text(request, verdict);
    add_proposals(verdict, context, request, &assessment);
    return verdict;
}

struct gate_verdict *gate_decide(const struct gate_context *context,
                                 const struct gate_request *request)
{
    return decide(context, request, NULL);
}

static void step_clear(void *step)
{
    g_strfreev(((struct gate_step *)step)->words);
}

struct gate_verdict *gate_explain(const struct gate_context *context,
                                  const struct gate_request *request)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct gate_step));
    g_array_set_clear_func(steps, step_clear);
    return decide(context, request, steps);
}

void gate_verdict_free(struct gate_verdict *verdict)
{
    if (!verdict)
        return;
    g_strfreev(verdict->argv);
    g_free(verdict->refusal);
    g_free(verdict->reason);
    g_strfreev(verdict->amendment);
    g_strfreev(verdict->retry_amendment);
    g_clear_pointer(&verdict->steps, g_array_unref);
    g_free(verdict);
}
