/* What an agent sends to the fake model, read in each dialect and routed through a script. */
#include "fake-model/hearing.h"
#include "fake-model/route.h"
#include "tests/fuzz/support.h"

static const char script_text[] =
    "{\"opening\": \"go\", \"step\": [{\"calls\": [{\"id\": \"call-1\", \"name\": \"shell\"}]},"
    "  {\"expect\": \"go\", \"text\": \"done\"}],"
    " \"side\": [{\"name\": \"a\", \"says\": \"title\", \"replies\": [\"text\"]},"
    "  {\"name\": \"b\", \"offers\": \"read\", \"afterwards\": \"done\"}]}";

static void serve(const struct dialect *dialect, const json_t *script, const char *body,
                  size_t size)
{
    g_autoptr(model_request) request = model_request_new(dialect->path_suffixes[0], body, size);
    if (!request)
        return;
    dialect->read(request);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(model_answer) answer = route_request(script, counts, request, &(struct evkeyvalq){ 0 },
                                                &(struct model_listener){ 0 });
    g_assert(!answer.reply.calls || !json_array_size(request->offered) ||
             json_object_get(request->tools, "shell"));

    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) heard = g_string_new(NULL);
    hearing_remember(said, &answer.reply);
    hearing_add_body(heard, request->body, said);
    g_assert(g_utf8_validate_len(heard->str, heard->len, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct dialect *const dialects[] = { &responses_dialect, &messages_dialect,
                                                      &gemini_dialect, &chat_dialect };
    g_autoptr(json_t) script = json_loads(script_text, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        serve(dialects[i], script, size ? (const char *)data : "", size);
    return 0;
}
