/* Google's Gemini API. */
#include "fake-model/dialect.h"

static const char streaming_suffix[] = ":streamGenerateContent";

static void read_result(model_request *request, const json_t *result)
{
    const json_t *response = json_object_get(result, "response");
    const json_t *failure = json_object_get(response, "error");
    const json_t *content = failure ? failure : json_object_get(response, "output");
    model_request_add(request, failure ? UTTERANCE_FAILURE : UTTERANCE_RESULT,
                      content ? content : response, json_get_string(result, "id"));
}

static void read_request(model_request *request)
{
    request->streams = g_str_has_suffix(request->path, streaming_suffix);
    const json_t *system = json_object_get(request->body, "systemInstruction");
    if (!system)
        system = json_object_get(request->body, "system_instruction");
    request->system = model_content_text(json_object_get(system, "parts"));
    size_t i;
    json_t *content;
    json_array_foreach (json_object_get(request->body, "contents"), i, content) {
        const json_t *parts = json_object_get(content, "parts");
        for (size_t j = 0; j < json_array_size(parts); j++) {
            const json_t *result = json_object_get(json_array_get(parts, j), "functionResponse");
            if (result)
                read_result(request, result);
        }
        model_request_add(request, model_message_kind(content), parts, NULL);
    }
}

static json_t *text_part(const char *text)
{
    return text ? json_pack("{s:s}", "text", text) : NULL;
}

static json_t *parts(const struct model_reply *reply)
{
    json_t *list = json_pack("[o*, o*]", text_part(reply->preface), text_part(reply->text));
    for (size_t i = 0; i < json_array_size(reply->calls); i++) {
        const json_t *call = json_array_get(reply->calls, i);
        json_array_append_new(list, json_pack("{s:{s:O, s:O, s:o}}", "functionCall", "id",
                                              json_object_get(call, "id"), "name",
                                              json_object_get(call, "name"), "args",
                                              dialect_arguments(call)));
    }
    return list;
}

/* Takes the parts. */
static json_t *response(const struct model_reply *reply, json_t *list, const char *finish_reason)
{
    return json_pack("{s:[{s:i, s:{s:s, s:o}, s:s*}], s:s, s:{s:i, s:i, s:i}}", "candidates",
                     "index", 0, "content", "role", "model", "parts", list, "finishReason",
                     finish_reason, "responseId", reply->id, "usageMetadata", "promptTokenCount", 1,
                     "candidatesTokenCount", 1, "totalTokenCount", 2);
}

static json_t *whole(const struct model_reply *reply)
{
    return response(reply, parts(reply), "STOP");
}

static void write_content(struct event_stream *stream, const struct model_reply *reply)
{
    dialect_write_event(stream, response(reply, parts(reply), NULL));
}

static void write_end(struct event_stream *stream, const struct model_reply *reply)
{
    dialect_write_event(stream, response(reply, json_pack("[{s:s}]", "text", ""), "STOP"));
}

static json_t *failure(int status, const char *message)
{
    const char *word = status == 429 ? "RESOURCE_EXHAUSTED" : "INVALID_ARGUMENT";
    return json_pack("{s:{s:i, s:s, s:s}}", "error", "code", status, "message", message, "status",
                     status >= 500 ? "INTERNAL" : word);
}

const struct dialect gemini_dialect = {
    "gemini",      { streaming_suffix, ":generateContent" },
    read_request,  whole,
    write_content, write_end,
    failure,
};
