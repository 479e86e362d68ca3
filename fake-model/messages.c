/* Anthropic's Messages API. */
#include "fake-model/dialect.h"

static void read_request(model_request *request)
{
    request->streams = json_is_true(json_object_get(request->body, "stream"));
    request->system = model_content_text(json_object_get(request->body, "system"));
    size_t i;
    json_t *message;
    json_array_foreach (json_object_get(request->body, "messages"), i, message) {
        const json_t *content = json_object_get(message, "content");
        for (size_t j = 0; j < json_array_size(content); j++) {
            const json_t *block = json_array_get(content, j);
            if (g_strcmp0(json_get_string(block, "type"), "tool_result") != 0)
                continue;
            bool failed = json_is_true(json_object_get(block, "is_error"));
            model_request_add(request, failed ? UTTERANCE_FAILURE : UTTERANCE_RESULT,
                              json_object_get(block, "content"),
                              json_get_string(block, "tool_use_id"));
        }
        model_request_add(request, model_message_kind(message), content, NULL);
    }
}

static json_t *text_block(const char *text)
{
    return text ? json_pack("{s:s, s:s}", "type", "text", "text", text) : NULL;
}

/* Takes the input. */
static json_t *call_block(const json_t *call, json_t *input)
{
    return json_pack("{s:s, s:O, s:O, s:o}", "type", "tool_use", "id", json_object_get(call, "id"),
                     "name", json_object_get(call, "name"), "input", input);
}

static const char *stop_reason(const struct model_reply *reply)
{
    return json_array_size(reply->calls) ? "tool_use" : "end_turn";
}

/* Takes the content. */
static json_t *message(const struct model_reply *reply, json_t *content, const char *stop)
{
    return json_pack("{s:s+, s:s, s:s, s:s, s:o, s:s?, s:n, s:{s:i, s:i}}", "id", "msg_", reply->id,
                     "type", "message", "role", "assistant", "model", reply->model, "content",
                     content, "stop_reason", stop, "stop_sequence", "usage", "input_tokens", 1,
                     "output_tokens", 1);
}

static json_t *whole(const struct model_reply *reply)
{
    json_t *content = json_pack("[o*, o*]", text_block(reply->preface), text_block(reply->text));
    for (size_t i = 0; i < json_array_size(reply->calls); i++) {
        const json_t *call = json_array_get(reply->calls, i);
        json_array_append_new(content, call_block(call, dialect_arguments(call)));
    }
    return message(reply, content, stop_reason(reply));
}

/* Takes both values. */
static void write_block(struct event_stream *stream, int index, json_t *opening, json_t *delta)
{
    dialect_write_event(stream, json_pack("{s:s, s:i, s:o}", "type", "content_block_start", "index",
                                          index, "content_block", opening));
    dialect_write_event(stream, json_pack("{s:s, s:i, s:o}", "type", "content_block_delta", "index",
                                          index, "delta", delta));
    dialect_write_event(stream,
                        json_pack("{s:s, s:i}", "type", "content_block_stop", "index", index));
}

static void write_content(struct event_stream *stream, const struct model_reply *reply)
{
    dialect_write_event(stream, json_pack("{s:s, s:o}", "type", "message_start", "message",
                                          message(reply, json_array(), NULL)));
    int index = 0;
    const char *const texts[] = { reply->preface, reply->text };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i])
            write_block(stream, index++, text_block(""),
                        json_pack("{s:s, s:s}", "type", "text_delta", "text", texts[i]));
    }
    for (size_t i = 0; i < json_array_size(reply->calls); i++) {
        const json_t *call = json_array_get(reply->calls, i);
        write_block(stream, index++, call_block(call, json_object()),
                    json_pack("{s:s, s:o}", "type", "input_json_delta", "partial_json",
                              dialect_arguments_text(call)));
    }
}

static void write_end(struct event_stream *stream, const struct model_reply *reply)
{
    dialect_write_event(stream, json_pack("{s:s, s:{s:s, s:n}, s:{s:i}}", "type", "message_delta",
                                          "delta", "stop_reason", stop_reason(reply),
                                          "stop_sequence", "usage", "output_tokens", 1));
    dialect_write_event(stream, json_pack("{s:s}", "type", "message_stop"));
}

static json_t *failure(int status, const char *text)
{
    const char *type = status == 429 ? "rate_limit_error" : "invalid_request_error";
    return json_pack("{s:s, s:{s:s, s:s}}", "type", "error", "error", "type",
                     status >= 500 ? "api_error" : type, "message", text);
}

const struct dialect messages_dialect = {
    "messages", { "/messages" }, read_request, whole, write_content, write_end, failure,
};
