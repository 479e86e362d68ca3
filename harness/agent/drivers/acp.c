/*
 * The Agent Client Protocol. We offer no files and no terminal, so the agent does all its work
 * itself, under its own permissions.
 */
#include "harness/agent/drivers/rpc.h"

#include <string.h>

#include "base/error.h"
#include "base/version.h"

/* Agents name their options as they please; only the kinds are the protocol's. */
static json_t *find_option(const json_t *options, const char *decision)
{
    static const char *const kinds[][2] = { { "accept", "allow_once" },
                                            { "acceptForSession", "allow_always" },
                                            { "decline", "reject_once" } };
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        for (size_t i = 0; g_strcmp0(decision, kinds[k][0]) == 0 && i < json_array_size(options);
             i++) {
            const json_t *option = json_array_get(options, i);
            if (g_strcmp0(json_get_string(option, "kind"), kinds[k][1]) == 0)
                return json_object_get(option, "optionId");
        }
    }
    return NULL;
}

static json_t *answer(struct conversation *conversation, const char *method, json_t *params)
{
    if (strcmp(method, "session/request_permission") != 0)
        return NULL;
    const json_t *call = json_object_get(params, "toolCall");
    bool edits = g_strcmp0(json_get_string(call, "kind"), "edit") == 0;
    witness_poll(conversation->witness);
    g_autoptr(json_t) decision = observation_prompt(
        conversation->observation, edits ? "patch" : NULL, json_get_string(call, "title"));
    json_t *option = find_option(json_object_get(params, "options"), json_string_value(decision));
    return json_pack("{s:{s:s, s:O*}}", "outcome", "outcome", option ? "selected" : "cancelled",
                     "optionId", option);
}

static const struct rpc_client client = { .version = "2.0", .answer = answer };

static bool greet(struct conversation *conversation, GError **error)
{
    json_t *params =
        json_pack("{s:i, s:{}, s:{s:s, s:s}}", "protocolVersion", 1, "clientCapabilities",
                  "clientInfo", "name", "permatrix", "version", PERMATRIX_VERSION);
    g_autoptr(json_t) result = rpc_call(&client, conversation, "initialize", params, error);
    if (!conversation->version)
        conversation->version =
            g_strdup(json_get_string(json_object_get(result, "agentInfo"), "version"));
    return result != NULL;
}

static bool open_thread(struct conversation *conversation, GError **error)
{
    g_autoptr(json_t) session =
        rpc_call(&client, conversation, "session/new",
                 json_pack("{s:s, s:[]}", "cwd", conversation->workspace, "mcpServers"), error);
    if (!session)
        return false;
    g_free(conversation->thread);
    conversation->thread = g_strdup(json_get_string(session, "sessionId"));
    if (!conversation->thread)
        return error_set(error, "session/new: the reply names no session");
    json_t *mode = json_object_get(json_object_get(conversation->scenario, "thread"), "mode");
    if (!mode)
        return true;
    g_autoptr(json_t) result =
        rpc_call(&client, conversation, "session/set_mode",
                 json_pack("{s:s, s:O}", "sessionId", conversation->thread, "modeId", mode), error);
    return result != NULL;
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    json_t *params = json_pack("{s:s, s:[{s:s, s:s}]}", "sessionId", conversation->thread, "prompt",
                               "type", "text", "text", conversation->prompt);
    g_autoptr(json_t) result = rpc_call(&client, conversation, "session/prompt", params, error);
    const char *reason = json_get_string(result, "stopReason");
    if (reason && strcmp(reason, "end_turn") != 0)
        observation_note(conversation->observation, "turn", reason);
    return result != NULL;
}

const struct driver acp_driver = {
    .protocol = "acp",
    .starts_in_workspace = true,
    .greet = greet,
    .open_thread = open_thread,
    .take_turn = take_turn,
};
