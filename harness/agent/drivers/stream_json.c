/* Claude Code's stream-json. A process is one thread, and needs no handshake. */
#include "harness/agent/driver.h"

#include <string.h>

#include "harness/agent/target.h"

/* Takes the response; with none, the message says that the request is not served. */
static json_t *respond(const json_t *request, json_t *response)
{
    return json_pack("{s:s, s:{s:s, s:O?, s:o*, s:s*}}", "type", "control_response", "response",
                     "subtype", response ? "success" : "error", "request_id",
                     json_object_get(request, "request_id"), "response", response, "error",
                     response ? NULL : "not supported");
}

/* The rules that the prompt proposes, to last as long as the process. Not its changes of mode. */
static json_t *rules_for_session(const json_t *question)
{
    g_autoptr(json_t) updates = json_array();
    size_t i;
    json_t *suggestion;
    json_array_foreach (json_object_get(question, "permission_suggestions"), i, suggestion) {
        if (g_strcmp0(json_get_string(suggestion, "type"), "addRules") != 0)
            continue;
        json_t *update = json_copy(suggestion);
        json_object_set_new(update, "destination", json_string("session"));
        json_array_append_new(updates, update);
    }
    return json_array_size(updates) ? g_steal_pointer(&updates) : NULL;
}

static json_t *allow(const json_t *question, enum reply_kind kind)
{
    g_autoptr(json_t) updates =
        kind == REPLY_ACCEPT ? NULL
        : kind == REPLY_ACCEPT_AS_PROPOSED
            ? json_incref(json_object_get(question, "permission_suggestions"))
            : rules_for_session(question);
    if (kind == REPLY_ACCEPT_FOR_SESSION && !updates)
        return NULL;
    return json_pack("{s:s, s:O*, s:O*}", "behavior", "allow", "updatedInput",
                     json_object_get(question, "input"), "updatedPermissions", updates);
}

static json_t *word_reply(struct conversation *conversation G_GNUC_UNUSED, const json_t *request,
                          struct reply reply)
{
    json_t *response = NULL;
    if (reply.kind == REPLY_INTERRUPT)
        return json_pack("[{s:s, s:s, s:{s:s}}]", "type", "control_request", "request_id",
                         "interruption", "request", "subtype", "interrupt");
    if (reply.kind == REPLY_VERBATIM)
        response = json_is_object(reply.written) ? json_incref(reply.written) : NULL;
    else if (reply_may_grant(reply.kind))
        response = allow(json_object_get(request, "request"), reply.kind);
    else if (reply.kind == REPLY_EMPTY || reply.kind == REPLY_UNKNOWN_CHOICE)
        response = json_pack("{s:s*}", "behavior", reply.kind == REPLY_EMPTY ? NULL : "perhaps");
    else if (reply.kind != REPLY_ERROR)
        response = json_pack("{s:s, s:s, s:b}", "behavior", "deny", "message", "The user declined.",
                             "interrupt", reply.kind == REPLY_CANCEL);
    return response || reply.kind == REPLY_ERROR ? json_pack("[o]", respond(request, response))
                                                 : NULL;
}

static bool answer_request(struct conversation *conversation, const json_t *request, GError **error)
{
    const json_t *question = json_object_get(request, "request");
    const char *tool = json_get_string(question, "tool_name");
    if (!tool || g_strcmp0(json_get_string(question, "subtype"), "can_use_tool") != 0)
        return conversation_send(conversation, respond(request, NULL), error);
    const json_t *input = json_object_get(question, "input");
    g_autoptr(GString) summary = g_string_new(tool);
    json_append(g_string_append_c(summary, ' '), input);
    const char *word =
        json_get_string(json_object_get(conversation->target->description, "prompt_kinds"), tool);
    const struct prompt prompt = {
        .kind = prompt_kind_named(word),
        .call_id = json_get_string(question, "tool_use_id"),
        .summary = summary->str,
        .command = json_get_string(input, conversation->target->shell_argument),
        .host = json_get_string(input, "host"),
        .details = input,
        .prose = json_object_get(question, "decision_reason"),
    };
    return conversation_answer(conversation, &prompt, request, error);
}

static bool say(struct conversation *conversation, const char *text, GError **error)
{
    bool going = conversation_send(conversation,
                                   json_pack("{s:s, s:{s:s, s:s}}", "type", "user", "message",
                                             "role", "user", "content", text),
                                   error);
    while (going) {
        g_autoptr(json_t) message = conversation_receive(conversation, error);
        const char *type = json_get_string(message, "type");
        if (!conversation->version)
            conversation->version = g_strdup(json_get_string(message, "claude_code_version"));
        if (g_strcmp0(type, "result") == 0) {
            const char *reason = json_get_string(message, "result");
            return !json_is_true(json_object_get(message, "is_error")) ||
                   driver_refused("the turn failed",
                                  reason ? reason
                                         : json_string_value(json_array_get(
                                               json_object_get(message, "errors"), 0)),
                                  error);
        }
        going = message && (g_strcmp0(type, "control_request") != 0 ||
                            answer_request(conversation, message, error));
    }
    return false;
}

/* A scenario's first thread takes over the process, if the description says how to start afresh in
 * it. */
static bool open_thread(struct conversation *conversation, GError **error)
{
    const char *command = json_get_string(conversation->target->description, "new_thread");
    bool is_first = !json_object_get(conversation->memory, "opened");
    json_object_set_new(conversation->memory, "opened", json_true());
    return conversation->process && command && is_first ? say(conversation, command, error)
                                                        : conversation_launch(conversation, error);
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    return say(conversation, conversation->opening, error);
}

const struct driver stream_json_driver = {
    .protocol = "stream-json",
    .starts_in_workspace = true,
    .request_id = "request_id",
    .open_thread = open_thread,
    .resume_thread = conversation_launch,
    .take_turn = take_turn,
    .word_reply = word_reply,
};
