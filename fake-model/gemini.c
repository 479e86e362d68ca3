/* Google's Gemini API. */
#include "fake-model/dialect.h"

static const char streaming_suffix[] = ":streamGenerateContent";

static void read_result(struct model_request *request, const struct outline *result)
{
    const struct outline *response = outline_get(result, "response");
    const struct outline *failure = outline_get(response, "error");
    const struct outline *content = failure ? failure : outline_get(response, "output");
    dialect_add(request, failure ? UTTERANCE_FAILURE : UTTERANCE_RESULT,
                content ? content : response, outline_get(result, "id"));
}

static void read_request(struct model_request *request)
{
    request->streams = g_str_has_suffix(request->path, streaming_suffix);
    outline_foreach (content, outline_get(request->body, "contents")) {
        const struct outline *parts = outline_get(content, "parts");
        bool is_model = outline_equals(outline_get(content, "role"), "model");
        outline_foreach (part, parts) {
            if (outline_get(part, "functionResponse"))
                read_result(request, outline_get(part, "functionResponse"));
        }
        dialect_add(request, is_model ? UTTERANCE_MODEL : UTTERANCE_USER, parts, NULL);
    }
}

static json_t *parts(const struct model_reply *reply)
{
    json_t *list = reply->text ? json_pack("[{s:s}]", "text", reply->text) : json_array();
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

static void write_content(GString *stream, const struct model_reply *reply)
{
    dialect_write_event(stream, response(reply, parts(reply), NULL));
}

static void write_end(GString *stream, const struct model_reply *reply)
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
