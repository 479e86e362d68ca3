/* OpenAI's Responses API. */
#include "fake-model/dialect.h"

#include <string.h>

static const char id_prefix[] = "resp_";

static void read_request(struct model_request *request)
{
    request->streams = outline_is_true(outline_get(request->body, "stream"));
    g_autofree char *previous = outline_text(outline_get(request->body, "previous_response_id"));
    if (g_str_has_prefix(previous, id_prefix))
        request->steps_taken = g_ascii_strtoull(previous + strlen(id_prefix), NULL, 10);

    const struct outline *input = outline_get(request->body, "input");
    if (outline_is_string(input))
        dialect_add(request, UTTERANCE_USER, input, NULL);
    outline_foreach (item, input) {
        const struct outline *role = outline_get(item, "role");
        const struct outline *output = outline_get(item, "output");
        if (output)
            dialect_add(request, UTTERANCE_RESULT, output, outline_get(item, "call_id"));
        else if (role)
            dialect_add(request,
                        outline_equals(role, "assistant") ? UTTERANCE_MODEL : UTTERANCE_USER,
                        outline_get(item, "content"), NULL);
    }
}

static json_t *text_part(const char *text)
{
    return json_pack("{s:s, s:s, s:[]}", "type", "output_text", "text", text, "annotations");
}

static json_t *call_item(const json_t *call)
{
    json_t *input = json_object_get(call, "input");
    const char *id = json_get_string(call, "id");
    return json_pack("{s:s, s:s+, s:s, s:s, s:O, s:o}", "type",
                     input ? "custom_tool_call" : "function_call", "id", "fc_", id, "status",
                     "completed", "call_id", id, "name", json_object_get(call, "name"),
                     input ? "input" : "arguments",
                     input ? json_incref(input) : dialect_arguments_text(call));
}

static json_t *message_item(const char *prefix, const char *id, const char *text)
{
    return json_pack("{s:s, s:s+, s:s, s:s, s:[o]}", "type", "message", "id", prefix, id, "status",
                     "completed", "role", "assistant", "content", text_part(text));
}

static json_t *items(const struct model_reply *reply)
{
    json_t *list = json_array();
    if (reply->preface)
        json_array_append_new(list, message_item("msg_preface_", reply->id, reply->preface));
    if (reply->text)
        json_array_append_new(list, message_item("msg_", reply->id, reply->text));
    for (size_t i = 0; i < json_array_size(reply->calls); i++)
        json_array_append_new(list, call_item(json_array_get(reply->calls, i)));
    return list;
}

/* Takes the output. */
static json_t *response(const struct model_reply *reply, const char *status, json_t *output)
{
    return json_pack("{s:o, s:s, s:i, s:s, s:s, s:o}", "id",
                     json_sprintf("%s%zu_%s", id_prefix, reply->step, reply->id), "object",
                     "response", "created_at", 0, "model", reply->model, "status", status, "output",
                     output);
}

static json_t *whole(const struct model_reply *reply)
{
    json_t *object = response(reply, "completed", items(reply));
    json_object_set_new(
        object, "usage",
        json_pack("{s:i, s:i, s:i}", "input_tokens", 1, "output_tokens", 1, "total_tokens", 2));
    return object;
}

/* Takes the members. */
static void write_about(GString *stream, const char *type, size_t index, json_t *members)
{
    json_t *event = json_pack("{s:s, s:I}", "type", type, "output_index", (json_int_t)index);
    json_object_update_new(event, members);
    dialect_write_event(stream, event);
}

/* An item opens with one member empty, which a delta then fills. */
static void write_item(GString *stream, size_t index, json_t *item)
{
    json_t *id = json_object_get(item, "id");
    json_t *content = json_object_get(item, "content");
    const char *filled = json_object_get(item, "input") ? "input" : "arguments";
    json_t *opening = json_copy(item);
    json_object_set_new(opening, "status", json_string("in_progress"));
    json_object_set_new(opening, content ? "content" : filled,
                        content ? json_array() : json_string(""));
    write_about(stream, "response.output_item.added", index, json_pack("{s:o}", "item", opening));
    if (content) {
        write_about(
            stream, "response.content_part.added", index,
            json_pack("{s:O, s:i, s:o}", "item_id", id, "content_index", 0, "part", text_part("")));
        write_about(stream, "response.output_text.delta", index,
                    json_pack("{s:O, s:i, s:O}", "item_id", id, "content_index", 0, "delta",
                              json_object_get(json_array_get(content, 0), "text")));
    } else {
        write_about(stream,
                    json_object_get(item, "input") ? "response.custom_tool_call_input.delta"
                                                   : "response.function_call_arguments.delta",
                    index,
                    json_pack("{s:O, s:O}", "item_id", id, "delta", json_object_get(item, filled)));
    }
    write_about(stream, "response.output_item.done", index, json_pack("{s:O}", "item", item));
}

static void write_content(GString *stream, const struct model_reply *reply)
{
    dialect_write_event(stream, json_pack("{s:s, s:o}", "type", "response.created", "response",
                                          response(reply, "in_progress", json_array())));
    g_autoptr(json_t) list = items(reply);
    for (size_t i = 0; i < json_array_size(list); i++)
        write_item(stream, i, json_array_get(list, i));
}

static void write_end(GString *stream, const struct model_reply *reply)
{
    dialect_write_event(
        stream, json_pack("{s:s, s:o}", "type", "response.completed", "response", whole(reply)));
}

const struct dialect responses_dialect = {
    "responses",   { "/responses" }, read_request,           whole,
    write_content, write_end,        dialect_openai_failure,
};
