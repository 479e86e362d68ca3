/* OpenAI's Responses API. */
#include "fake-model/dialect.h"

#include <string.h>

static const char id_prefix[] = "resp_";

/* A response's id is "resp_STEP_SERIAL_SIDE". */
static void read_previous(model_request *request, const char *id)
{
    if (!id || !g_str_has_prefix(id, id_prefix))
        return;
    g_auto(GStrv) numbers = g_strsplit(id + strlen(id_prefix), "_", 3);
    request->steps_taken = numbers[0] ? g_ascii_strtoull(numbers[0], NULL, 10) : 0;
    request->side = g_strv_length(numbers) == 3 ? g_ascii_strtoull(numbers[2], NULL, 10) : 0;
}

static void read_request(model_request *request)
{
    request->streams = json_is_true(json_object_get(request->body, "stream"));
    request->system = model_content_text(json_object_get(request->body, "instructions"));
    read_previous(request, json_get_string(request->body, "previous_response_id"));

    const json_t *input = json_object_get(request->body, "input");
    if (json_is_string(input))
        model_request_add(request, UTTERANCE_USER, input, NULL);
    for (size_t i = 0; i < json_array_size(input); i++) {
        const json_t *item = json_array_get(input, i);
        const json_t *output = json_object_get(item, "output");
        /* Tools also come as items: "additional_tools", and what a tool search has found. */
        model_request_offer(request, json_object_get(item, "tools"));
        if (output)
            model_request_add(request, UTTERANCE_RESULT, output, json_get_string(item, "call_id"));
        else if (json_object_get(item, "role"))
            model_request_add(request, model_message_kind(item), json_object_get(item, "content"),
                              NULL);
    }
}

static json_t *text_part(const char *text)
{
    return json_pack("{s:s, s:s, s:[]}", "type", "output_text", "text", text, "annotations");
}

static json_t *call_item(const json_t *call, const json_t *tools)
{
    json_t *input = json_object_get(call, "input");
    const char *id = json_get_string(call, "id");
    json_t *item = json_pack("{s:s, s:s+, s:s, s:s, s:O, s:o}", "type",
                             input ? "custom_tool_call" : "function_call", "id", "fc_", id,
                             "status", "completed", "call_id", id, "name",
                             json_object_get(call, "name"), input ? "input" : "arguments",
                             input ? json_incref(input) : dialect_arguments_text(call));
    json_object_update(item, json_object_get(tools, json_get_string(call, "name")));
    return item;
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
        json_array_append_new(list, call_item(json_array_get(reply->calls, i), reply->tools));
    return list;
}

/* Takes the output. */
static json_t *response(const struct model_reply *reply, const char *status, json_t *output)
{
    return json_pack("{s:o, s:s, s:i, s:s, s:s, s:o}", "id",
                     json_sprintf("%s%zu_%s_%zu", id_prefix, reply->step, reply->id, reply->side),
                     "object", "response", "created_at", 0, "model", reply->model, "status", status,
                     "output", output);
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
static void write_event(struct event_stream *stream, const char *type, json_t *members)
{
    json_t *event = json_pack("{s:s+, s:I}", "type", "response.", type, "sequence_number",
                              (json_int_t)stream->events);
    json_object_update_new(event, members);
    dialect_write_event(stream, event);
}

/* Takes the members. The place is those that say which item, or which part of it, is meant. */
static void write_about(struct event_stream *stream, const char *type, json_t *place,
                        json_t *members)
{
    json_object_update(members, place);
    write_event(stream, type, members);
}

static void write_text(struct event_stream *stream, json_t *place, json_t *part)
{
    json_t *text = json_object_get(part, "text");
    json_object_set_new(place, "content_index", json_integer(0));
    write_about(stream, "content_part.added", place, json_pack("{s:o}", "part", text_part("")));
    write_about(stream, "output_text.delta", place,
                json_pack("{s:O, s:[]}", "delta", text, "logprobs"));
    write_about(stream, "output_text.done", place,
                json_pack("{s:O, s:[]}", "text", text, "logprobs"));
    write_about(stream, "content_part.done", place, json_pack("{s:O}", "part", part));
}

static void write_call(struct event_stream *stream, json_t *place, const json_t *item)
{
    json_t *input = json_object_get(item, "input");
    json_t *arguments = json_object_get(item, "arguments");
    write_about(stream, input ? "custom_tool_call_input.delta" : "function_call_arguments.delta",
                place, json_pack("{s:O}", "delta", input ? input : arguments));
    write_about(stream, input ? "custom_tool_call_input.done" : "function_call_arguments.done",
                place,
                input ? json_pack("{s:O}", "input", input)
                      : json_pack("{s:O, s:O}", "name", json_object_get(item, "name"), "arguments",
                                  arguments));
}

/* An item opens with one member empty, which a delta then fills. */
static void write_item(struct event_stream *stream, json_int_t index, json_t *item)
{
    json_t *content = json_object_get(item, "content");
    const char *filled = json_object_get(item, "input") ? "input" : "arguments";
    json_t *opening = json_copy(item);
    json_object_set_new(opening, "status", json_string("in_progress"));
    json_object_set_new(opening, content ? "content" : filled,
                        content ? json_array() : json_string(""));
    write_event(stream, "output_item.added",
                json_pack("{s:I, s:o}", "output_index", index, "item", opening));
    g_autoptr(json_t) place =
        json_pack("{s:I, s:O}", "output_index", index, "item_id", json_object_get(item, "id"));
    if (content)
        write_text(stream, place, json_array_get(content, 0));
    else
        write_call(stream, place, item);
    write_event(stream, "output_item.done",
                json_pack("{s:I, s:O}", "output_index", index, "item", item));
}

static void write_content(struct event_stream *stream, const struct model_reply *reply)
{
    write_event(stream, "created",
                json_pack("{s:o}", "response", response(reply, "in_progress", json_array())));
    g_autoptr(json_t) list = items(reply);
    for (size_t i = 0; i < json_array_size(list); i++)
        write_item(stream, (json_int_t)i, json_array_get(list, i));
}

static void write_end(struct event_stream *stream, const struct model_reply *reply)
{
    write_event(stream, "completed", json_pack("{s:o}", "response", whole(reply)));
}

const struct dialect responses_dialect = {
    "responses",   { "/responses" }, read_request,           whole,
    write_content, write_end,        dialect_openai_failure,
};
