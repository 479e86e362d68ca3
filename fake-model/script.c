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
        { "unoffered", TOML_BOOLEAN },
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

static bool check_utterance(const toml_file *file, const json_t *step, json_t *ids, GError **error)
{
    const json_t *calls = json_object_get(step, "calls");
    if (!json_string_length(json_object_get(step, "text")) && !json_array_size(calls))
        return toml_fail(file, step, NULL, error, "a step needs 'text', 'calls' or both");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        if (!check_call(file, json_array_get(calls, i), ids, error))
            return false;
    }
    return true;
}

static bool check_steps(const toml_file *file, const json_t *conversation, json_t *ids,
                        GError **error)
{
    static const struct toml_field fields[] = {
        { "expect", TOML_STRING },
        { "text", TOML_STRING },
        { "calls", TOML_TABLES },
        { "faults", TOML_LIST },
        { NULL, 0 },
    };
    const json_t *steps = json_object_get(conversation, "step");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if (!toml_check_table(file, step, fields, error) ||
            !model_faults_check(file, step, "faults", error) ||
            !check_utterance(file, step, ids, error))
            return false;
    }
    return true;
}

static bool check_reply(const toml_file *file, const json_t *side, const json_t *reply, json_t *ids,
                        GError **error)
{
    static const struct toml_field fields[] = {
        { "text", TOML_STRING },
        { "calls", TOML_TABLES },
        { NULL, 0 },
    };
    if (json_object_get(reply, "calls"))
        return toml_check_table(file, reply, fields, error) &&
               check_utterance(file, reply, ids, error);
    bool is_two_texts = json_array_size(reply) == 2 && json_is_string(json_array_get(reply, 0)) &&
                        json_is_string(json_array_get(reply, 1));
    return json_is_string(reply) || json_is_object(reply) || is_two_texts ||
           model_fault_of(reply) == MODEL_FAULT_STATUS ||
           toml_fail(
               file, side, "replies", error,
               "a reply is a text, a list of two texts, a table, or a status from 400 to 599");
}

static bool check_matchers(const toml_file *file, const json_t *side, GError **error)
{
    json_t *headers = json_object_get(side, "header");
    const char *name;
    json_t *value;
    json_object_foreach (headers, name, value) {
        if (!toml_check_field(file, headers, (struct toml_field){ name, TOML_STRING }, error))
            return false;
    }
    return json_object_get(side, "says") || json_object_get(side, "offers") ||
           json_object_size(headers) ||
           toml_fail(file, side, NULL, error,
                     "a side needs 'says', 'offers' or 'header', to tell its requests by");
}

static bool has_steps(const json_t *conversation)
{
    return json_array_size(json_object_get(conversation, "step")) ||
           json_object_get(conversation, "afterwards");
}

static bool check_side(const toml_file *file, const json_t *side, json_t *names, json_t *ids,
                       GError **error)
{
    static const struct toml_field fields[] = {
        { "name", TOML_STRING | TOML_REQUIRED | TOML_NOT_BLANK },
        { "says", TOML_STRING | TOML_NOT_BLANK },
        { "offers", TOML_STRING | TOML_NOT_BLANK },
        { "header", TOML_TABLE },
        { "step", TOML_TABLES },
        { "afterwards", TOML_STRING },
        { "replies", TOML_LIST },
        { NULL, 0 },
    };
    if (!toml_check_table(file, side, fields, error) || !check_matchers(file, side, error))
        return false;
    const char *name = json_get_string(side, "name");
    if (json_object_get(names, name))
        return toml_fail(file, side, "name", error, "the name '%s' is taken; choose another", name);
    json_object_set(names, name, json_true());
    const json_t *replies = json_object_get(side, "replies");
    if (has_steps(side) ? replies != NULL : !json_array_size(replies))
        return toml_fail(file, side, NULL, error,
                         "a side needs either 'replies', or [[side.step]] and 'afterwards'");
    for (size_t i = 0; i < json_array_size(replies); i++) {
        if (!check_reply(file, side, json_array_get(replies, i), ids, error))
            return false;
    }
    return check_steps(file, side, ids, error);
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
        { "step", TOML_TABLES },       { "aside", TOML_STRING },
        { "afterwards", TOML_STRING }, { "stall_ms", TOML_INTEGER },
        { "cut_ms", TOML_INTEGER },    { "opening", TOML_STRING | TOML_NOT_BLANK },
        { "side", TOML_TABLES },       { NULL, 0 },
    };
    if (!toml_check_table(file, file->root, fields, error) ||
        !check_silence(file, "stall_ms", error) || !check_silence(file, "cut_ms", error))
        return false;
    const json_t *sides = json_object_get(file->root, "side");
    if (!has_steps(file->root) && !json_array_size(sides))
        return toml_fail(file, file->root, NULL, error, "the script is empty; add a [[step]]");
    g_autoptr(json_t) ids = json_object();
    if (!check_steps(file, file->root, ids, error))
        return false;
    g_autoptr(json_t) names = json_pack("{s:b, s:b}", MODEL_MAIN, true, MODEL_ASIDE, true);
    for (size_t i = 0; i < json_array_size(sides); i++) {
        if (!check_side(file, json_array_get(sides, i), names, ids, error))
            return false;
    }
    return true;
}

json_t *model_script_load(const char *path, GError **error)
{
    g_autoptr(toml_file) file = toml_load(path, error);
    return file && check_script(file, error) ? json_incref(file->root) : NULL;
}
