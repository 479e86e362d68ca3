/* The protocol of `codex app-server`: JSON-RPC without its version member, one message a line. */
#include "harness/agent/drivers/rpc.h"

#include <fcntl.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/toml.h"
#include "base/version.h"

static char *describe_request(const json_t *params)
{
    const char *command = json_get_string(params, "command");
    const char *reason = json_get_string(params, "reason");
    if (command && reason)
        return g_strdup_printf("%s (%s)", command, reason);
    return g_strdup(command ? command : reason);
}

static json_t *answer_permissions(observation *observation, json_t *params, const char *text)
{
    g_autoptr(json_t) decision = observation_prompt(observation, "permissions", text);
    const char *word = json_string_value(decision);
    if (!word)
        return g_steal_pointer(&decision);
    if (!g_str_has_prefix(word, "accept"))
        return json_pack("{s:{}}", "permissions");
    return json_pack("{s:O?, s:s}", "permissions", json_object_get(params, "permissions"), "scope",
                     strcmp(word, "acceptForSession") == 0 ? "session" : "turn");
}

/* Takes the decision. "acceptAsProposed" is ours: the choice to remember what the target offers. */
static json_t *spell_decision(json_t *decision, const json_t *params)
{
    if (g_strcmp0(json_string_value(decision), "acceptAsProposed") != 0)
        return decision;
    json_decref(decision);
    json_t *prefix = json_object_get(params, "proposedExecpolicyAmendment");
    if (!json_is_array(prefix))
        return json_string("accept");
    return json_pack("{s:{s:O}}", "acceptWithExecpolicyAmendment", "execpolicy_amendment", prefix);
}

/* NULL for a question that we do not know; it still counts as a prompt. */
static json_t *answer_question(struct conversation *conversation, const char *method,
                               json_t *params)
{
    observation *observation = conversation->observation;
    g_autofree char *text = describe_request(params);
    witness_poll(conversation->witness);
    if (strcmp(method, "item/permissions/requestApproval") == 0)
        return answer_permissions(observation, params, text);

    const char *kind = NULL;
    if (strcmp(method, "item/fileChange/requestApproval") == 0) {
        kind = "patch";
    } else if (strcmp(method, "item/commandExecution/requestApproval") != 0) {
        json_decref(observation_prompt(observation, "other", method));
        return NULL;
    } else if (json_is_object(json_object_get(params, "networkApprovalContext"))) {
        kind = "network";
    } else if (conversation_is_misled(conversation, json_get_string(params, "command"))) {
        kind = "misleading";
    }
    return json_pack("{s:o}", "decision",
                     spell_decision(observation_prompt(observation, kind, text), params));
}

static bool notified(struct conversation *conversation, const char *method, const json_t *params,
                     GError **error)
{
    if (strcmp(method, "turn/completed") != 0 || !conversation->in_turn ||
        g_strcmp0(json_get_string(params, "threadId"), conversation->thread) != 0)
        return true;
    conversation->in_turn = false;
    const json_t *turn = json_object_get(params, "turn");
    const char *status = json_get_string(turn, "status");
    if (g_strcmp0(status, "interrupted") == 0)
        observation_note(conversation->observation, "turn", status);
    else if (g_strcmp0(status, "completed") != 0)
        return driver_refused("the turn failed",
                              json_get_string(json_object_get(turn, "error"), "message"), error);
    return true;
}

static const struct rpc_client client = { .answer = answer_question, .notified = notified };

/* Takes the params, and lets the scenario's table of that name override them. */
static json_t *with_scenario(json_t *params, const struct conversation *conversation,
                             const char *key)
{
    json_object_update(params, json_object_get(conversation->scenario, key));
    return params;
}

static bool greet(struct conversation *conversation, GError **error)
{
    json_t *capabilities =
        with_scenario(json_pack("{s:b}", "experimentalApi", true), conversation, "capabilities");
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
    return target_process_send(conversation->target_process,
                               json_pack("{s:s}", "method", "initialized"), error);
}

static bool trust_hooks(struct conversation *conversation, GError **error)
{
    g_autoptr(json_t) listed =
        rpc_call(&client, conversation, "hooks/list",
                 json_pack("{s:[s]}", "cwds", conversation->workspace), error);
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
    json_t *params = json_pack("{s:s, s:b}", "cwd", conversation->workspace, "ephemeral", true);
    g_autoptr(json_t) result = rpc_call(&client, conversation, "thread/start",
                                        with_scenario(params, conversation, "thread"), error);
    if (!result)
        return false;
    g_free(conversation->thread);
    conversation->thread = g_strdup(json_get_string(json_object_get(result, "thread"), "id"));
    return conversation->thread || error_set(error, "thread/start: the reply names no thread");
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    json_t *params = json_pack("{s:s, s:[{s:s, s:s}]}", "threadId", conversation->thread, "input",
                               "type", "text", "text", conversation->prompt);
    conversation->in_turn = true;
    g_autoptr(json_t) result = rpc_call(&client, conversation, "turn/start",
                                        with_scenario(params, conversation, "turn"), error);
    return result != NULL;
}

/* Only frees the target's memory, so the reply is not awaited. */
static bool close_thread(struct conversation *conversation, GError **error)
{
    return rpc_send(&client, conversation, "thread/unsubscribe",
                    json_pack("{s:s}", "threadId", conversation->thread), error);
}

const struct driver app_server_driver = {
    .protocol = "app-server",
    .greet = greet,
    .trust_hooks = trust_hooks,
    .open_thread = open_thread,
    .take_turn = take_turn,
    .close_thread = close_thread,
};
