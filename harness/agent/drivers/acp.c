/*
 * The Agent Client Protocol. We offer no files and no terminal, so the agent does all its work
 * itself, under its own permissions.
 */
#include "harness/agent/drivers/rpc.h"

#include <string.h>

#include "base/error.h"
#include "base/version.h"
#include "base/words.h"
#include "harness/agent/target.h"

enum {
    PROTOCOL_VERSION = 1,
    AUTHENTICATION_REQUIRED = -32000,
};

static const struct rpc_client client;

/* A tool call is told in updates, each with only the members that are new. A prompt holds one too.
 */
static const json_t *update_call(struct conversation *conversation, json_t *update)
{
    const char *id = json_get_string(update, "toolCallId");
    g_autofree char *key = g_strconcat("call ", id, NULL);
    if (!id || g_strcmp0(json_get_string(update, "sessionUpdate"), "tool_call") == 0 ||
        !json_object_get(conversation->memory, key))
        json_object_set_new(conversation->memory, key, json_object());
    json_t *call = json_object_get(conversation->memory, key);
    json_object_update(call, update);
    return call;
}

static bool notified(struct conversation *conversation, const char *method, const json_t *params,
                     GError **error G_GNUC_UNUSED)
{
    json_t *update = json_object_get(params, "update");
    if (strcmp(method, "session/update") == 0 && json_object_get(update, "toolCallId"))
        update_call(conversation, update);
    return true;
}

/* NULL if the call lists none. */
static json_t *listed_files(const json_t *call)
{
    static const char *const lists[] = { "locations", "content" };
    g_autoptr(json_t) files = json_array();
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++) {
        size_t i;
        json_t *entry;
        json_array_foreach (json_object_get(call, lists[l]), i, entry) {
            if (json_get_string(entry, "path"))
                json_array_append(files, json_object_get(entry, "path"));
        }
    }
    return json_array_size(files) ? g_steal_pointer(&files) : NULL;
}

static bool requested(struct conversation *conversation, const char *method, const json_t *request,
                      GError **error)
{
    if (strcmp(method, "session/request_permission") != 0)
        return conversation_send(conversation, rpc_response(&client, request, NULL), error);
    const json_t *call =
        update_call(conversation, json_object_get(json_object_get(request, "params"), "toolCall"));
    const json_t *input = json_object_get(call, "rawInput");
    const char *kind = json_get_string(call, "kind");
    const char *folder = json_get_string(input, conversation->terms.folder_argument);
    g_autoptr(json_t) files = listed_files(call);
    g_autoptr(json_t) prose =
        json_pack("[O*, O*]", json_object_get(call, "title"), json_object_get(call, "content"));
    const struct prompt prompt = {
        .kind = kind && words_contain("edit delete move", kind) ? PROMPT_EDIT : PROMPT_COMMAND,
        .call_id = json_get_string(call, "toolCallId"),
        .summary = json_get_string(call, "title"),
        .command = json_get_string(input, conversation->target->shell_argument),
        .folder = folder ? folder : json_get_string(input, "cwd"),
        .files = files,
        .details = input,
        .prose = prose,
        .title = json_get_string(call, "title"),
    };
    return conversation_answer(conversation, &prompt, request, error);
}

/* Agents name their options as they please; only the kinds are the protocol's. */
static json_t *choose(const json_t *request, const char *kind, const char *otherwise)
{
    size_t i;
    json_t *option;
    json_array_foreach (json_object_get(json_object_get(request, "params"), "options"), i, option) {
        if (g_strcmp0(json_get_string(option, "kind"), kind) == 0)
            return json_pack("{s:s, s:O}", "outcome", "selected", "optionId",
                             json_object_get(option, "optionId"));
    }
    return otherwise ? choose(request, otherwise, NULL) : NULL;
}

static json_t *outcome_for(const json_t *request, enum reply_kind kind)
{
    static const char *const kinds[][2] = {
        [REPLY_DECLINE] = { "reject_once", "reject_always" },
        [REPLY_DECLINE_LONGEST] = { "reject_always", "reject_once" },
        [REPLY_ACCEPT] = { "allow_once", NULL },
        [REPLY_ACCEPT_FOR_SESSION] = { "allow_always", NULL },
        [REPLY_ACCEPT_LONGEST] = { "allow_always", "allow_once" },
        [REPLY_VERBATIM] = { NULL, NULL },
    };
    if (kind == REPLY_UNKNOWN_CHOICE)
        return json_pack("{s:s, s:s}", "outcome", "selected", "optionId", "none-of-these");
    json_t *chosen = kinds[kind][0] ? choose(request, kinds[kind][0], kinds[kind][1]) : NULL;
    /* Where no rejection is offered, this is the only way to say no. */
    return chosen || reply_may_grant(kind) ? chosen : json_pack("{s:s}", "outcome", "cancelled");
}

static json_t *word_reply(struct conversation *conversation, const json_t *request,
                          struct reply reply)
{
    if (reply.kind == REPLY_ERROR || reply.kind == REPLY_EMPTY)
        return json_pack("[o]", rpc_response(&client, request,
                                             reply.kind == REPLY_EMPTY ? json_object() : NULL));
    json_t *outcome = request ? outcome_for(request, reply.kind) : NULL;
    if (request && !outcome)
        return NULL;
    json_t *interruption =
        reply.kind != REPLY_INTERRUPT
            ? NULL
            : json_pack("{s:s, s:s, s:{s:s}}", "jsonrpc", client.version, "method",
                        "session/cancel", "params", "sessionId", conversation->thread);
    return json_pack(
        "[o*, o*]", interruption,
        outcome ? rpc_response(&client, request, json_pack("{s:o}", "outcome", outcome)) : NULL);
}

static const struct rpc_client client = { "2.0", requested, notified };

static bool start(struct conversation *conversation, GError **error)
{
    if (!conversation_launch(conversation, error))
        return false;
    json_t *params = json_pack("{s:i, s:{}, s:{s:s, s:s}}", "protocolVersion", PROTOCOL_VERSION,
                               "clientCapabilities", "clientInfo", "name", "permatrix", "version",
                               PERMATRIX_VERSION);
    g_autoptr(json_t) result = rpc_call(&client, conversation, "initialize", params, error);
    if (!result)
        return false;
    if (!conversation->version)
        conversation->version =
            g_strdup(json_get_string(json_object_get(result, "agentInfo"), "version"));
    json_object_set(conversation->memory, "authMethods", json_object_get(result, "authMethods"));
    json_int_t spoken = json_integer_value(json_object_get(result, "protocolVersion"));
    return spoken == PROTOCOL_VERSION ||
           error_set(error, "the target speaks version %lld of ACP, and permatrix only version %d",
                     (long long)spoken, PROTOCOL_VERSION);
}

/* The others may open a browser, so with no word from the description only a lone method is taken.
 */
static bool authenticate(struct conversation *conversation, GError **error)
{
    const json_t *methods = json_object_get(conversation->memory, "authMethods");
    const char *chosen = json_get_string(conversation->scenario->thread, "auth_method");
    if (!chosen && json_array_size(methods) == 1)
        chosen = json_get_string(json_array_get(methods, 0), "id");
    if (!chosen) {
        g_autoptr(GString) offered = g_string_new(NULL);
        for (size_t i = 0; i < json_array_size(methods); i++)
            json_append(g_string_append_c(offered, ' '),
                        json_object_get(json_array_get(methods, i), "id"));
        return error_set(
            error, "the target wants authentication; set scenario.thread.auth_method to one of:%s",
            offered->str);
    }
    g_autoptr(json_t) result = rpc_call(&client, conversation, "authenticate",
                                        json_pack("{s:s}", "methodId", chosen), error);
    return result != NULL;
}

/* A new session, unless an earlier one is named. */
static json_t *request_session(struct conversation *conversation, const char *earlier,
                               GError **error)
{
    return rpc_call(&client, conversation, earlier ? "session/load" : "session/new",
                    json_pack("{s:s*, s:s, s:[]}", "sessionId", earlier, "cwd",
                              conversation->terms.workspace, "mcpServers"),
                    error);
}

static json_t *enter_session(struct conversation *conversation, const char *earlier, GError **error)
{
    json_t *session = request_session(conversation, earlier, error);
    if (session || json_integer_value(json_object_get(conversation->memory, "error code")) !=
                       AUTHENTICATION_REQUIRED)
        return session;
    g_clear_error(error);
    return authenticate(conversation, error) ? request_session(conversation, earlier, error) : NULL;
}

static bool set_mode(struct conversation *conversation, GError **error)
{
    json_t *mode = json_object_get(conversation->scenario->thread, "mode");
    if (!mode)
        return true;
    g_autoptr(json_t) result =
        rpc_call(&client, conversation, "session/set_mode",
                 json_pack("{s:s, s:O}", "sessionId", conversation->thread, "modeId", mode), error);
    return result != NULL;
}

static bool open_thread(struct conversation *conversation, GError **error)
{
    g_autoptr(json_t) session = enter_session(conversation, NULL, error);
    if (!session)
        return false;
    g_free(conversation->thread);
    conversation->thread = g_strdup(json_get_string(session, "sessionId"));
    return conversation->thread ? set_mode(conversation, error)
                                : error_set(error, "session/new: the reply names no session");
}

static bool resume_thread(struct conversation *conversation, GError **error)
{
    g_autoptr(json_t) session = start(conversation, error)
                                    ? enter_session(conversation, conversation->thread, error)
                                    : NULL;
    return session && set_mode(conversation, error);
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    json_t *params = json_pack("{s:s, s:[{s:s, s:s}]}", "sessionId", conversation->thread, "prompt",
                               "type", "text", "text", conversation->opening);
    g_autoptr(json_t) result = rpc_call(&client, conversation, "session/prompt", params, error);
    const char *reason = json_get_string(result, "stopReason");
    if (reason && strcmp(reason, "end_turn") != 0)
        observation_note(conversation->observation, "turn", reason);
    return result != NULL;
}

const struct driver acp_driver = {
    .protocol = "acp",
    .starts_in_workspace = true,
    .request_id = "id",
    .start = start,
    .open_thread = open_thread,
    .resume_thread = resume_thread,
    .take_turn = take_turn,
    .word_reply = word_reply,
};
