/* Claude Code's stream-json. A process is one conversation, and needs no handshake. */
#include "harness/agent/driver.h"

#include <string.h>

#include "base/error.h"
#include "base/words.h"

static const char *prompt_kind(const char *tool)
{
    if (words_contain("Write Edit NotebookEdit", tool))
        return "patch";
    return strcmp(tool, "SandboxNetworkAccess") == 0 ? "network" : NULL;
}

static json_t *decide(struct conversation *conversation, const char *tool, json_t *input)
{
    g_autoptr(GString) text = g_string_new(tool);
    json_append(g_string_append_c(text, ' '), input);
    witness_poll(conversation->witness);
    g_autoptr(json_t) decision =
        observation_prompt(conversation->observation, prompt_kind(tool), text->str);
    const char *word = json_string_value(decision);
    if (!word)
        return g_steal_pointer(&decision);
    if (strcmp(word, "accept") == 0)
        return json_pack("{s:s, s:O*}", "behavior", "allow", "updatedInput", input);
    return json_pack("{s:s, s:s, s:b}", "behavior", "deny", "message", "The user declined.",
                     "interrupt", strcmp(word, "cancel") == 0);
}

static bool answer_request(struct conversation *conversation, const json_t *message, GError **error)
{
    const json_t *request = json_object_get(message, "request");
    const char *tool = json_get_string(request, "tool_name");
    json_t *response =
        tool && g_strcmp0(json_get_string(request, "subtype"), "can_use_tool") == 0
            ? json_pack("{s:s, s:o}", "subtype", "success", "response",
                        decide(conversation, tool, json_object_get(request, "input")))
            : json_pack("{s:s, s:s}", "subtype", "error", "error", "not supported");
    json_object_set(response, "request_id", json_object_get(message, "request_id"));
    return target_process_send(
        conversation->target_process,
        json_pack("{s:s, s:o}", "type", "control_response", "response", response), error);
}

static bool greet(struct conversation *conversation, GError **error G_GNUC_UNUSED)
{
    g_clear_pointer(&conversation->thread, g_free);
    return true;
}

static bool open_thread(struct conversation *conversation, GError **error)
{
    if (conversation->thread)
        return error_set(error,
                         "stream-json has one thread for each launch; set cells_per_launch = 1");
    conversation->thread = g_strdup("the only one");
    return true;
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    bool going = target_process_send(conversation->target_process,
                                     json_pack("{s:s, s:{s:s, s:s}}", "type", "user", "message",
                                               "role", "user", "content", conversation->prompt),
                                     error);
    while (going) {
        g_autoptr(json_t) message = conversation_receive(conversation, error);
        const char *type = json_get_string(message, "type");
        if (!conversation->version)
            conversation->version = g_strdup(json_get_string(message, "claude_code_version"));
        if (g_strcmp0(type, "result") == 0)
            return !json_is_true(json_object_get(message, "is_error")) ||
                   driver_refused("the turn failed", json_get_string(message, "result"), error);
        going = message && (g_strcmp0(type, "control_request") != 0 ||
                            answer_request(conversation, message, error));
    }
    return false;
}

const struct driver stream_json_driver = {
    .protocol = "stream-json",
    .starts_in_workspace = true,
    .greet = greet,
    .open_thread = open_thread,
    .take_turn = take_turn,
};
