/* The tool request_permissions: a grant that later commands of the turn or thread inherit. */
#include "core/agent/tools/tools.h"

static bool may_ask(const struct approval_policy *policy)
{
    return policy->kind == APPROVAL_GRANULAR ? policy->request_permissions
                                             : policy->kind != APPROVAL_NEVER;
}

static answer ask(const struct tool_call *call, const grant *wanted)
{
    g_autoptr(json_t) params =
        json_pack("{so ss? so}", "cwd", rpc_text(call->turn->thread->config->cwd), "reason",
                  json_get_string(call->arguments, "reason"), "permissions",
                  grant_to_json(wanted, SPELLING_CLIENT));
    g_autoptr(json_t) action = json_copy(params);
    json_object_set_new(action, "type", json_string("requestPermissions"));
    const struct question question = {
        .kind = QUESTION_PERMISSIONS,
        .item_id = call->id,
        .method = "item/permissions/requestApproval",
        .params = params,
        .action = action,
        .planned_action = action,
    };
    return turn_ask(call->turn, call->turn->task, &question);
}

static bool is_for_session(const answer *given)
{
    return g_strcmp0(json_get_string(given->result, "scope"), "session") == 0;
}

static bool wants_strict_review(const answer *given)
{
    return json_is_true(json_object_get(given->result, "strictAutoReview"));
}

/* Guardian grants all or nothing; the client may grant less than was asked for, but never more. */
static grant *read_grant(const answer *given, const grant *wanted, const char *cwd)
{
    /* Strict review ends with the turn, so it cannot be a condition of a longer grant. */
    if (given->kind != ANSWER_APPROVED || (wants_strict_review(given) && is_for_session(given)))
        return grant_new();
    if (!given->result)
        return grant_within(wanted, wanted);
    g_autoptr(grant) offered =
        grant_parse(json_object_get(given->result, "permissions"), SPELLING_CLIENT, cwd, NULL);
    return offered ? grant_within(offered, wanted) : grant_new();
}

static char *run(const struct tool_call *call)
{
    struct turn *turn = call->turn;
    const config *config = turn->thread->config;
    g_autoptr(GError) error = NULL;
    g_autoptr(grant) wanted = grant_parse(json_object_get(call->arguments, "permissions"),
                                          SPELLING_MODEL, config->cwd, &error);
    if (!wanted)
        return g_strconcat("failed to parse function arguments: ", error->message, NULL);
    if (grant_is_empty(wanted))
        return g_strdup("request_permissions needs at least one permission");

    g_auto(answer) given = { 0 };
    if (may_ask(&config->approval_policy))
        given = ask(call, wanted);
    g_autoptr(grant) granted = read_grant(&given, wanted, config->cwd);
    grant_add(is_for_session(&given) ? turn->thread->grant : turn->grant, granted);
    if (wants_strict_review(&given) && !grant_is_empty(granted))
        turn->approvals.strict_review = true;

    g_autoptr(json_t) result =
        json_pack("{so ss}", "permissions", grant_to_json(granted, SPELLING_MODEL), "scope",
                  is_for_session(&given) ? "session" : "turn");
    GString *text = g_string_new(NULL);
    json_append(text, result);
    return g_string_free(text, FALSE);
}

static bool offered(const config *config)
{
    return config->features.request_permissions_tool;
}

const struct tool TOOL_REQUEST_PERMISSIONS = {
    .name = "request_permissions",
    .description = "Asks for permissions that later commands inherit. Returns what was granted.",
    .parameters =
        (const struct tool_parameter[]){
            { "permissions", PARAMETER_OBJECT,
              "{file_system: {read: [path], write: [path]}, network: {enabled: true}}" },
            { "reason", PARAMETER_STRING, "Why they are needed." },
            { 0 },
        },
    .hook_name = "request_permissions",
    .offered = offered,
    .run = run,
};
