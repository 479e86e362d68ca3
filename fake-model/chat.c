/* OpenAI's Chat Completions API. */
#include "fake-model/dialect.h"

static void read_request(model_request *request)
{
    request->streams = json_is_true(json_object_get(request->body, "stream"));
    size_t i;
    json_t *message;
    json_array_foreach (json_object_get(request->body, "messages"), i, message)
        model_request_add(request, model_message_kind(message), json_object_get(message, "content"),
                          json_get_string(message, "tool_call_id"));
}

static json_t *message(const struct model_reply *reply)
{
    json_t *calls = json_array_size(reply->calls) ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(reply->calls); i++) {
        const json_t *call = json_array_get(reply->calls, i);
        json_array_append_new(calls,
                              json_pack("{s:I, s:O, s:s, s:{s:O, s:o}}", "index", (json_int_t)i,
                                        "id", json_object_get(call, "id"), "type", "function",
                                        "function", "name", json_object_get(call, "name"),
                                        "arguments", dialect_arguments_text(call)));
    }
    /* A choice has room for one text. */
    g_autofree char *text = reply->preface ? g_strconcat(reply->preface, "\n", reply->text, NULL)
                                           : g_strdup(reply->text);
    return json_pack("{s:s, s:s?, s:o*}", "role", "assistant", "content", text, "tool_calls",
                     calls);
}

/* Takes the content, which the choice holds under that key. */
static json_t *completion(const struct model_reply *reply, const char *object, const char *key,
                          json_t *content, bool finished)
{
    const char *reason = json_array_size(reply->calls) ? "tool_calls" : "stop";
    json_t *usage = finished ? json_pack("{s:i, s:i, s:i}", "prompt_tokens", 1, "completion_tokens",
                                         1, "total_tokens", 2)
                             : NULL;
    return json_pack("{s:s+, s:s, s:i, s:s, s:[{s:i, s:o, s:s?}], s:o*}", "id", "chatcmpl-",
                     reply->id, "object", object, "created", 0, "model", reply->model, "choices",
                     "index", 0, key, content, "finish_reason", finished ? reason : NULL, "usage",
                     usage);
}

static json_t *whole(const struct model_reply *reply)
{
    return completion(reply, "chat.completion", "message", message(reply), true);
}

static void write_content(struct event_stream *stream, const struct model_reply *reply)
{
    dialect_write_event(stream,
                        completion(reply, "chat.completion.chunk", "delta", message(reply), false));
}

static void write_end(struct event_stream *stream, const struct model_reply *reply)
{
    dialect_write_event(stream,
                        completion(reply, "chat.completion.chunk", "delta", json_object(), true));
    g_string_append(stream->text, "data: [DONE]\n\n");
}

const struct dialect chat_dialect = {
    "chat-completions", { "/chat/completions" }, read_request, whole, write_content,
    write_end,          dialect_openai_failure,
};
