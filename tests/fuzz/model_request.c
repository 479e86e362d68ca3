/* What an agent sends to the fake model: our index of JSON, held to jansson, and each dialect. */
#include <string.h>

#include "fake-model/script.h"
#include "tests/fuzz/support.h"

static void read_as(const struct dialect *dialect, const struct outline *body, const json_t *script)
{
    g_autoptr(GArray) history = g_array_new(FALSE, FALSE, sizeof(struct utterance));
    struct model_request request = { .path = dialect->path_suffixes[0], body, history };
    dialect->read(&request);
    model_script_place(script, &request);
    model_request_mentions(&request, "go");
    for (guint i = 0; i < history->len; i++) {
        g_free(outline_text(g_array_index(history, struct utterance, i).content));
        g_free(outline_text(g_array_index(history, struct utterance, i).call_id));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct dialect *const dialects[] = { &responses_dialect, &messages_dialect,
                                                      &gemini_dialect, &chat_dialect };
    g_autoptr(json_t) script = json_pack("{s[{s[{ss ss}]}, {ss}]}", "step", "calls", "id", "call-1",
                                         "name", "shell", "text", "done");
    g_autofree struct outline *body = outline_parse((const char *)data, size);
    g_autoptr(json_t) decoded = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    /* Each level of nesting takes two bytes, and jansson overlooks a NUL after a number. */
    g_assert(body || !json_is_object(decoded) || memchr(data, '\0', size) ||
             size > 2 * (size_t)OUTLINE_MAX_DEPTH);
    for (size_t i = 0; body && i < G_N_ELEMENTS(dialects); i++)
        read_as(dialects[i], body, script);
    return 0;
}
