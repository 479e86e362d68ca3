/* The protocol of `codex app-server`: JSON-RPC without its version member, one message a line. */
#include "harness/agent/drivers/rpc.h"

#include <fcntl.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/toml.h"
#include "base/version.h"

static const struct rpc_client client;

/* Codex asks about a call of an MCP tool as if the server had a question. */
static bool is_about_mcp_call(const json_t *request)
{
    const json_t *meta = json_object_get(json_object_get(request, "params"), "_meta");
    return strcmp(json_get_string(request, "method"), "mcpServer/elicitation/request") == 0 &&
           g_strcmp0(json_get_string(meta, "codex_approval_kind"), "mcp_tool_call") == 0;
}

static enum prompt_kind kind_of(const json_t *request)
{
    const char *method = json_get_string(request, "method");
    if (is_about_mcp_call(request))
        return PROMPT_COMMAND;
    if (strcmp(method, "item/permissions/requestApproval") == 0)
        return PROMPT_PERMISSIONS;
    if (strcmp(method, "item/fileChange/requestApproval") == 0)
        return PROMPT_EDIT;
    if (strcmp(method, "item/commandExecution/requestApproval") != 0)
        return PROMPT_OTHER;
    const json_t *context =
        json_object_get(json_object_get(request, "params"), "networkApprovalContext");
    return json_is_object(context) ? PROMPT_NETWORK : PROMPT_COMMAND;
}

static char *summarise(const json_t *params)
{
    const char *command = json_get_string(params, "command");
    const char *reason =
        json_get_string(params, json_object_get(params, "message") ? "message" : "reason");
    if (command && reason)
        return g_strdup_printf("%s (%s)", command, reason);
    return g_strdup(command ? command : reason);
}

/* A request about a patch names no file. A client has them from the item's start. */
static json_t *changed_files(const json_t *item)
{
    json_t *files = json_array(), *change;
    size_t i;
    json_array_foreach (json_object_get(item, "changes"), i, change) {
        json_t *paths[] = { json_object_get(change, "path"),
                            json_object_get(json_object_get(change, "kind"), "move_path") };
        for (size_t p = 0; p < G_N_ELEMENTS(paths); p++) {
            if (json_is_string(paths[p]))
                json_array_append(files, paths[p]);
        }
    }
    return files;
}

static bool requested(struct conversation *conversation, const char *method, const json_t *request,
                      GError **error)
{
    const json_t *params = json_object_get(request, "params");
    const char *item = json_get_string(params, "itemId");
    const char *command = json_get_string(params, "command");
    g_autofree char *summary =
        kind_of(request) == PROMPT_OTHER ? g_strdup(method) : summarise(params);
    g_autoptr(json_t) files = changed_files(json_object_get(conversation->memory, item));
    const struct prompt prompt = {
        .kind = kind_of(request),
        .call_id = item,
        .summary = summary,
        .command = command ? command : "",
        .folder = json_get_string(params, "cwd"),
        .host = json_get_string(json_object_get(params, "networkApprovalContext"), "host"),
        .files = files,
        .details = params,
    };
    return conversation_answer(conversation, &prompt, request, error);
}

static json_t *decision_for(struct reply reply, const json_t *params)
{
    static const char *const words[] = {
        [REPLY_DECLINE] = "decline",
        [REPLY_DECLINE_LONGEST] = "decline",
        [REPLY_CANCEL] = "cancel",
        [REPLY_UNKNOWN_CHOICE] = "perhaps",
        [REPLY_ACCEPT] = "accept",
        [REPLY_ACCEPT_FOR_SESSION] = "acceptForSession",
        [REPLY_ACCEPT_LONGEST] = "acceptForSession",
        [REPLY_ACCEPT_AS_PROPOSED] = "accept",
    };
    json_t *prefix = json_object_get(params, "proposedExecpolicyAmendment");
    if (reply.kind == REPLY_ACCEPT_AS_PROPOSED && json_is_array(prefix))
        return json_pack("{s:{s:O}}", "acceptWithExecpolicyAmendment", "execpolicy_amendment",
                         prefix);
    return reply.kind == REPLY_VERBATIM ? json_incref(reply.written)
                                        : json_string(words[reply.kind]);
}

static json_t *permissions_for(struct reply reply, const json_t *params)
{
    if (reply.kind == REPLY_VERBATIM)
        return json_is_string(reply.written) ? NULL : json_incref(reply.written);
    if (!reply_may_grant(reply.kind))
        return json_pack("{s:{}}", "permissions");
    bool lasts = reply.kind == REPLY_ACCEPT_FOR_SESSION || reply.kind == REPLY_ACCEPT_LONGEST;
    return json_pack("{s:O?, s:s}", "permissions", json_object_get(params, "permissions"), "scope",
                     lasts ? "session" : "turn");
}

static json_t *elicited(struct reply reply)
{
    if (reply.kind == REPLY_VERBATIM)
        return json_is_string(reply.written) ? NULL : json_incref(reply.written);
    if (!reply_may_grant(reply.kind))
        return json_pack("{s:o}", "action", decision_for(reply, NULL));
    const char *persist = reply.kind == REPLY_ACCEPT_FOR_SESSION ? "session"
                          : reply.kind == REPLY_ACCEPT_LONGEST   ? "always"
                                                                 : NULL;
    return json_pack("{s:s, s:{}, s:{s:s*}}", "action", "accept", "content", "_meta", "persist",
                     persist);
}

static json_t *word_reply(struct conversation *conversation, const json_t *request,
                          struct reply reply)
{
    const json_t *params = json_object_get(request, "params");
    if (reply.kind == REPLY_INTERRUPT)
        return json_pack(
            "[o]", rpc_request(&client, conversation, "turn/interrupt",
                               json_pack("{s:s, s:O?}", "threadId", conversation->thread, "turnId",
                                         json_object_get(conversation->memory, "turn id"))));
    if (reply.kind == REPLY_ERROR || kind_of(request) == PROMPT_OTHER)
        return json_pack("[o]", rpc_response(&client, request, NULL));
    json_t *result = reply.kind == REPLY_EMPTY    ? json_object()
                     : is_about_mcp_call(request) ? elicited(reply)
                     : kind_of(request) == PROMPT_PERMISSIONS
                         ? permissions_for(reply, params)
                         : json_pack("{s:o}", "decision", decision_for(reply, params));
    return result ? json_pack("[o]", rpc_response(&client, request, result)) : NULL;
}

static bool notified(struct conversation *conversation, const char *method, const json_t *params,
                     GError **error)
{
    json_t *item = json_object_get(params, "item");
    if (strcmp(method, "item/started") == 0 && json_object_get(item, "changes"))
        json_object_set(conversation->memory, json_get_string(item, "id"), item);
    const json_t *turn = json_object_get(params, "turn");
    if (strcmp(method, "turn/started") == 0)
        json_object_set(conversation->memory, "turn id", json_object_get(turn, "id"));
    if (strcmp(method, "turn/completed") != 0 || !conversation->in_turn ||
        g_strcmp0(json_get_string(params, "threadId"), conversation->thread) != 0)
        return true;
    conversation->in_turn = false;
    const char *status = json_get_string(turn, "status");
    if (g_strcmp0(status, "interrupted") == 0)
        observation_note(conversation->observation, "turn", status);
    else if (g_strcmp0(status, "completed") != 0)
        return driver_refused("the turn failed",
                              json_get_string(json_object_get(turn, "error"), "message"), error);
    return true;
}

static const struct rpc_client client = { NULL, requested, notified };

/* Takes the params, and lets the scenario's table override them. */
static json_t *overridden(json_t *params, json_t *table)
{
    json_object_update(params, table);
    return params;
}

static bool start(struct conversation *conversation, GError **error)
{
    if (!conversation_launch(conversation, error))
        return false;
    json_t *capabilities = overridden(json_pack("{s:b}", "experimentalApi", true),
                                      conversation->scenario->capabilities);
    g_autoptr(json_t) result =
        rpc_call(&client, conversation, "initialize",
                 json_pack("{s:{s:s, s:s}, s:o}", "clientInfo", "name", "permatrix", "version",
                           PERMATRIX_VERSION, "capabilities", capabilities),
                 error);
    if (!result)
        return false;
    const char *agent = json_get_string(result, "userAgent");
    const char *slash = agent ? strchr(agent, '/') : NULL;
    if (slash && !conversation->version)
        conversation->version = g_strndup(slash + 1, strcspn(slash + 1, " "));
    return conversation_send(conversation, json_pack("{s:s}", "method", "initialized"), error);
}

static bool trust_hooks(struct conversation *conversation, GError **error)
{
    g_autoptr(json_t) listed =
        rpc_call(&client, conversation, "hooks/list",
                 json_pack("{s:[s]}", "cwds", conversation->terms.workspace), error);
    if (!listed)
        return false;
    const json_t *hooks =
        json_object_get(json_array_get(json_object_get(listed, "data"), 0), "hooks");
    g_autoptr(GString) tables = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const json_t *hook = json_array_get(hooks, i);
        if (!json_get_string(hook, "key") || !json_get_string(hook, "currentHash"))
            return error_set(error, "hooks/list: a hook has no key or no hash");
        g_string_append(tables, "\n[hooks.state.");
        toml_append_value(tables, json_object_get(hook, "key"));
        g_string_append(tables, "]\ntrusted_hash = ");
        toml_append_value(tables, json_object_get(hook, "currentHash"));
        g_string_append_c(tables, '\n');
    }
    auto_fd fd = open(conversation->config_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (fd >= 0 && fd_write_all(fd, tables->str, tables->len)) ||
           error_set_errno(error, "cannot write %s", conversation->config_path);
}

static bool open_thread(struct conversation *conversation, GError **error)
{
    json_t *params = json_pack("{s:s, s:b}", "cwd", conversation->terms.workspace, "ephemeral",
                               !scenario_resumes(conversation->scenario));
    g_autoptr(json_t) result = rpc_call(&client, conversation, "thread/start",
                                        overridden(params, conversation->scenario->thread), error);
    if (!result)
        return false;
    g_free(conversation->thread);
    conversation->thread = g_strdup(json_get_string(json_object_get(result, "thread"), "id"));
    return conversation->thread || error_set(error, "thread/start: the reply names no thread");
}

static bool resume_thread(struct conversation *conversation, GError **error)
{
    if (!start(conversation, error))
        return false;
    json_t *params = json_pack("{s:s}", "threadId", conversation->thread);
    g_autoptr(json_t) result = rpc_call(&client, conversation, "thread/resume",
                                        overridden(params, conversation->scenario->thread), error);
    return result != NULL;
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    json_t *params = json_pack("{s:s, s:[{s:s, s:s}]}", "threadId", conversation->thread, "input",
                               "type", "text", "text", conversation->opening);
    params = overridden(params, conversation->scenario->turn);
    if (json_object_get(conversation->memory, "turn id"))
        params = overridden(params, conversation->scenario->later_turns);
    conversation->in_turn = true;
    g_autoptr(json_t) result = rpc_call(&client, conversation, "turn/start", params, error);
    return result != NULL;
}

/* Only frees the target's memory, so the reply is not awaited. */
static bool close_thread(struct conversation *conversation, GError **error)
{
    return !conversation->thread ||
           conversation_send(conversation,
                             rpc_request(&client, conversation, "thread/unsubscribe",
                                         json_pack("{s:s}", "threadId", conversation->thread)),
                             error);
}

const struct driver app_server_driver = {
    .protocol = "app-server",
    .request_id = "id",
    .start = start,
    .trust_hooks = trust_hooks,
    .open_thread = open_thread,
    .resume_thread = resume_thread,
    .take_turn = take_turn,
    .close_thread = close_thread,
    .word_reply = word_reply,
};
