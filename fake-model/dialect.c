#include "fake-model/dialect.h"

static const struct dialect *const dialects[] = { &responses_dialect, &messages_dialect,
                                                  &gemini_dialect, &chat_dialect };

const struct dialect *dialect_for_path(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        const char *const *suffixes = dialects[i]->path_suffixes;
        if (g_str_has_suffix(path, suffixes[0]) ||
            (suffixes[1] && g_str_has_suffix(path, suffixes[1])))
            return dialects[i];
    }
    return NULL;
}

void dialect_write_event(struct event_stream *stream, json_t *event)
{
    const char *type = json_get_string(event, "type");
    if (type)
        g_string_append_printf(stream->text, "event: %s\n", type);
    json_append(g_string_append(stream->text, "data: "), event);
    g_string_append(stream->text, "\n\n");
    stream->events++;
    json_decref(event);
}

json_t *dialect_arguments(const json_t *call)
{
    json_t *arguments = json_object_get(call, "arguments");
    return arguments ? json_incref(arguments)
                     : json_pack("{s:O*}", "input", json_object_get(call, "input"));
}

json_t *dialect_arguments_text(const json_t *call)
{
    g_autoptr(json_t) arguments = dialect_arguments(call);
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, arguments);
    return json_stringn_nocheck(text->str, text->len);
}

json_t *dialect_openai_failure(int status, const char *message)
{
    const char *type = status == 429 ? "rate_limit_error" : "invalid_request_error";
    return json_pack("{s:{s:s, s:s}}", "error", "message", message, "type",
                     status >= 500 ? "server_error" : type);
}
