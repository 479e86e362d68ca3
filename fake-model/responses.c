/* OpenAI's Responses API. */
#include "fake-model/dialect.h"

/* An output is a string, or a list of parts that each may hold text. */
static json_t *output_text(json_t *output)
{
    if (json_is_string(output))
        return json_incref(output);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(output); i++) {
        const char *part = json_get_string(json_array_get(output, i), "text");
        g_string_append(text, part ? part : "");
    }
    return json_string(text->str);
}

static json_t *results(const json_t *request)
{
    json_t *found = json_object();
    const json_t *input = json_object_get(request, "input");
    for (size_t i = 0; i < json_array_size(input); i++) {
        const json_t *item = json_array_get(input, i);
        const char *type = json_get_string(item, "type");
        const char *call_id = json_get_string(item, "call_id");
        if (type && call_id && g_str_has_suffix(type, "_call_output"))
            json_object_set_new(found, call_id, output_text(json_object_get(item, "output")));
    }
    return found;
}

/* Takes the event. */
static void write_event(GString *stream, json_t *event)
{
    g_string_append_printf(stream, "event: %s\ndata: ", json_get_string(event, "type"));
    json_append(stream, event);
    g_string_append(stream, "\n\n");
    json_decref(event);
}

static void write_item(GString *stream, json_t *item)
{
    write_event(stream, json_pack("{s:s, s:o}", "type", "response.output_item.done", "item", item));
}

static void write_end(GString *stream)
{
    write_event(stream, json_pack("{s:s, s:{s:s}}", "type", "response.completed", "response", "id",
                                  "resp"));
}

static void write_calls(GString *stream, const json_t *step)
{
    for (size_t i = 0; i < json_array_size(step); i++) {
        const json_t *call = json_array_get(step, i);
        const char *input = json_get_string(call, "input");
        g_autoptr(GString) arguments = g_string_new(NULL);
        json_append(arguments, json_object_get(call, "arguments"));
        write_item(stream,
                   json_pack("{s:s, s:s, s:s, s:s}", "type",
                             input ? "custom_tool_call" : "function_call", "call_id",
                             json_get_string(call, "id"), "name", json_get_string(call, "name"),
                             input ? "input" : "arguments", input ? input : arguments->str));
    }
    write_end(stream);
}

static void write_text(GString *stream, const char *text)
{
    write_item(stream, json_pack("{s:s, s:s, s:[{s:s, s:s}]}", "type", "message", "role",
                                 "assistant", "content", "type", "output_text", "text", text));
    write_end(stream);
}

const struct dialect responses_dialect = { "/responses", results, write_calls, write_text };
