#include "fake-model/script.h"

#include <string.h>

#include "base/model_faults.h"

enum {
    SILENCE_MAX_MS = 3600 * 1000
};

static bool check_call(const toml_file *file, json_t *call, json_t *ids, GError **error)
{
    static const struct toml_field fields[] = {
        { "name", TOML_STRING | TOML_REQUIRED },
        { "arguments", TOML_TABLE },
        { "input", TOML_STRING },
        { "id", TOML_STRING },
        { NULL, 0 },
    };
    if (!toml_check_table(file, call, fields, error))
        return false;
    if (json_object_get(call, "arguments") && json_object_get(call, "input"))
        return toml_fail(file, call, "input", error, "give either 'arguments' or 'input'");
    if (!json_object_get(call, "id"))
        json_object_set_new(call, "id", json_sprintf("call_%zu", json_object_size(ids) + 1));
    const char *id = json_get_string(call, "id");
    if (!*id || id[strspn(id, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_")])
        return toml_fail(file, call, "id", error,
                         "an id may hold only ASCII letters, digits, - and _");
    if (json_object_get(ids, id))
        return toml_fail(file, call, "id", error, "an earlier call has the id '%s'; choose another",
                         id);
    return json_object_set(ids, id, json_true()) == 0;
}

static bool check_step(const toml_file *file, const json_t *step, json_t *ids, GError **error)
{
    static const struct toml_field fields[] = {
        { "expect", TOML_STRING },
        { "text", TOML_STRING },
        { "calls", TOML_TABLES },
        { "faults", TOML_LIST },
        { NULL, 0 },
    };
    if (!toml_check_table(file, step, fields, error) ||
        !model_faults_check(file, step, "faults", error))
        return false;
    const json_t *calls = json_object_get(step, "calls");
    if (!json_string_length(json_object_get(step, "text")) && !json_array_size(calls))
        return toml_fail(file, step, NULL, error, "a step needs 'text', 'calls' or both");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        if (!check_call(file, json_array_get(calls, i), ids, error))
            return false;
    }
    return true;
}

static bool check_silence(const toml_file *file, const char *key, GError **error)
{
    json_int_t silence_ms = json_integer_value(json_object_get(file->root, key));
    return (silence_ms >= 0 && silence_ms <= SILENCE_MAX_MS) ||
           toml_fail(file, file->root, key, error, "'%s' must be from 0 to %d", key,
                     SILENCE_MAX_MS);
}

static bool check_script(const toml_file *file, GError **error)
{
    static const struct toml_field fields[] = {
        { "step", TOML_TABLES },      { "aside", TOML_STRING },   { "afterwards", TOML_STRING },
        { "stall_ms", TOML_INTEGER }, { "cut_ms", TOML_INTEGER }, { NULL, 0 },
    };
    if (!toml_check_table(file, file->root, fields, error) ||
        !check_silence(file, "stall_ms", error) || !check_silence(file, "cut_ms", error))
        return false;
    const json_t *steps = json_object_get(file->root, "step");
    if (!json_array_size(steps) && !json_object_get(file->root, "afterwards"))
        return toml_fail(file, file->root, NULL, error, "the script is empty; add a [[step]]");
    g_autoptr(json_t) ids = json_object();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        if (!check_step(file, json_array_get(steps, i), ids, error))
            return false;
    }
    return true;
}

json_t *model_script_load(const char *path, GError **error)
{
    g_autoptr(toml_file) file = toml_load(path, error);
    return file && check_script(file, error) ? json_incref(file->root) : NULL;
}

static const struct utterance *utterance_at(const struct model_request *request, size_t index)
{
    return &g_array_index(request->history, struct utterance, index);
}

/* Moves *next past the model's saying of the text. Clients trim what they keep. */
static bool find_text(const struct model_request *request, const char *text, size_t *next)
{
    g_autofree char *wanted = g_strstrip(g_strdup(text));
    for (size_t i = *next; i < request->history->len; i++) {
        if (utterance_at(request, i)->kind != UTTERANCE_MODEL)
            continue;
        g_autofree char *said = outline_text(utterance_at(request, i)->content);
        if (strcmp(g_strstrip(said), wanted) == 0) {
            *next = i + 1;
            return true;
        }
    }
    return false;
}

/* Moves *next past the calls' results, which may be in any order. Gemini's need not have ids. */
static bool find_results(const struct model_request *request, const json_t *calls, size_t *next)
{
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(calls); i++)
        g_hash_table_add(missing, (char *)json_get_string(json_array_get(calls, i), "id"));
    for (size_t i = *next, nameless = 0; i < request->history->len; i++) {
        const struct utterance *result = utterance_at(request, i);
        if (result->kind < UTTERANCE_RESULT)
            continue;
        g_autofree char *id = outline_text(result->call_id);
        g_hash_table_remove(missing, id);
        nameless += !result->call_id;
        if (nameless >= g_hash_table_size(missing)) {
            *next = i + 1;
            return true;
        }
    }
    return false;
}

size_t model_script_place(const json_t *script, const struct model_request *request)
{
    const json_t *steps = json_object_get(script, "step");
    size_t place = MIN(request->steps_taken, json_array_size(steps));
    for (size_t next = 0; place < json_array_size(steps); place++) {
        const json_t *step = json_array_get(steps, place);
        const json_t *calls = json_object_get(step, "calls");
        if (json_array_size(calls) ? !find_results(request, calls, &next)
                                   : !find_text(request, json_get_string(step, "text"), &next))
            break;
    }
    return place;
}

bool model_request_mentions(const struct model_request *request, const char *text)
{
    for (size_t i = request->history->len;
         i-- > 0 && utterance_at(request, i)->kind != UTTERANCE_MODEL;) {
        g_autofree char *said = outline_text(utterance_at(request, i)->content);
        if (strstr(said, text))
            return true;
    }
    return false;
}
