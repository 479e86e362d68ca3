#include "core/agent/thread.h"

#include "base/version.h"

json_t *thread_describe(const thread *thread)
{
    const config *config = thread->config;
    g_autoptr(json_t) shared =
        json_pack("{so so so}", "cwd", rpc_text(config->cwd), "model", rpc_text(config->model),
                  "modelProvider", rpc_text(config->provider.id));
    json_int_t now = rpc_now_ms() / 1000;
    json_t *summary = json_pack(
        "{ss ss sn sb ss sI sI ss ss s{ss} s[]}", "id", thread->id, "sessionId", thread->id,
        "projectId", "ephemeral", true, "preview", "", "createdAt", now, "updatedAt", now,
        "cliVersion", PERMATRIX_VERSION, "source", "appServer", "status", "type", "idle", "turns");
    json_t *result = json_pack(
        "{so so ss so so?}", "thread", summary, "approvalPolicy",
        approval_policy_to_json(&config->approval_policy), "approvalsReviewer",
        config->auto_review ? "auto_review" : "user", "sandbox", config_sandbox_json(config),
        "activePermissionProfile",
        config->profile_name ? json_pack("{so}", "id", rpc_text(config->profile_name)) : NULL);
    json_object_update(summary, shared);
    json_object_update(result, shared);
    return result;
}

void thread_send_warnings(thread *thread)
{
    const GArray *warnings = thread->config->warnings;
    for (; thread->warnings_sent < warnings->len; thread->warnings_sent++) {
        const struct config_warning *warning =
            &g_array_index(warnings, struct config_warning, thread->warnings_sent);
        g_autofree char *origin = config_origin_text(warning->origin);
        g_autofree char *summary = g_strconcat(origin, ": ", warning->message, NULL);
        rpc_notify(thread->engine->client, "configWarning",
                   json_pack("{so sn}", "summary", rpc_text(summary), "details"));
    }
}

void thread_warn(const thread *thread, const char *message)
{
    rpc_notify(thread->engine->client, "warning",
               json_pack("{ss so}", "threadId", thread->id, "message", rpc_text(message)));
}
