#include "core/approval/approval.h"

#include "core/approval/cache.h"
#include "core/approval/guardian.h"
#include "core/approval/hooks.h"

static answer refused(enum answer_kind kind, const char *refusal)
{
    return (answer){ .kind = kind, .refusal = g_strdup(refusal) };
}

static answer approved_by(enum approver approver)
{
    return (answer){ .kind = ANSWER_APPROVED, .approver = approver };
}

static bool is_list_of_words(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i)))
            return false;
    }
    return json_array_size(list) > 0;
}

/* A decision that carries an amendment, which must be of the kind that the question is about. */
static enum answer_kind read_amendment(const struct question *question, const json_t *decision)
{
    if (question->kind != QUESTION_ORDINARY || json_object_size(decision) != 1)
        return ANSWER_UNUSABLE;
    if (json_object_get(question->params, "networkApprovalContext")) {
        const json_t *choice = json_object_get(decision, "applyNetworkPolicyAmendment");
        const char *action =
            json_get_string(json_object_get(choice, "network_policy_amendment"), "action");
        if (g_strcmp0(action, "allow") == 0)
            return ANSWER_APPROVED;
        return g_strcmp0(action, "deny") == 0 ? ANSWER_DECLINED : ANSWER_UNUSABLE;
    }
    const json_t *choice = json_object_get(decision, "acceptWithExecpolicyAmendment");
    bool fits = json_object_get(question->params, "command") &&
                is_list_of_words(json_object_get(choice, "execpolicy_amendment"));
    return fits ? ANSWER_APPROVED : ANSWER_UNUSABLE;
}

static enum answer_kind read_result(struct approval_context *context,
                                    const struct question *question, const json_t *result)
{
    if (question->kind == QUESTION_PERMISSIONS)
        return json_is_object(result) ? ANSWER_APPROVED : ANSWER_UNUSABLE;
    const char *decision = json_get_string(result, "decision");
    if (!decision)
        return read_amendment(question, json_object_get(result, "decision"));
    if (strcmp(decision, "acceptForSession") == 0 && question->kind == QUESTION_ORDINARY) {
        approval_cache_add(context->cache, question->cache_keys);
        return ANSWER_APPROVED;
    }
    if (strcmp(decision, "accept") == 0)
        return ANSWER_APPROVED;
    if (strcmp(decision, "cancel") == 0)
        return ANSWER_CANCELLED;
    return strcmp(decision, "decline") == 0 ? ANSWER_DECLINED : ANSWER_UNUSABLE;
}

static answer ask_user(struct approval_context *context, struct task *task,
                       const struct question *question)
{
    json_t *params = approval_address(context, json_copy(question->params));
    json_object_set_new(params, "itemId", json_string(question->item_id));
    json_object_set_new(params, "startedAtMs", json_integer(rpc_now_ms()));
    json_t *result = rpc_ask(context->engine->client, task, question->method, params);

    enum answer_kind kind = read_result(context, question, result);
    answer given = kind == ANSWER_APPROVED ? approved_by(APPROVER_USER)
                   : kind == ANSWER_UNUSABLE
                       ? refused(kind, "approval request failed: the client's answer was not valid")
                       : refused(kind, "rejected by user");
    given.result = result;
    return given;
}

static answer find_answer(struct approval_context *context, struct task *task,
                          const struct question *question)
{
    g_autofree char *text = NULL;
    enum hook_verdict verdict = HOOK_SILENT;
    if (question->tool_name)
        verdict = hooks_judge_request(context, task, question, &text);
    if (verdict == HOOK_DENIES || task_is_cancelled(task))
        return refused(ANSWER_DECLINED, text);
    if (question->kind == QUESTION_HUMAN)
        return ask_user(context, task, question);
    /* The user's condition for a grant was that Guardian sees every action. */
    if (verdict == HOOK_ALLOWS && !context->strict_review)
        return approved_by(APPROVER_HOOK);

    if (context->strict_review || guardian_is_routed(context->config)) {
        if (guardian_can_read(question))
            return guardian_review(context, task, question);
        if (context->strict_review || context->config->auto_review_required)
            return refused(ANSWER_DECLINED, GUARDIAN_FAILED "the action is too large to review");
    } else if (approval_cache_covers(context->cache, question->cache_keys)) {
        return approved_by(APPROVER_USER);
    }
    return ask_user(context, task, question);
}

answer approval_ask(struct approval_context *context, struct task *task,
                    const struct question *question)
{
    answer found = find_answer(context, task, question);
    /* A yes that arrives together with an interrupt starts nothing. */
    if (task_is_cancelled(task)) {
        answer_clear(&found);
        return refused(ANSWER_CANCELLED, "the turn was interrupted");
    }
    return found;
}
