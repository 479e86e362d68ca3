#include "fake-model/request.h"

#include <string.h>

#include "base/words.h"

/*
 * Clients pass on what commands print, and jansson refuses some of it: bytes that are not UTF-8, a
 * NUL, half a surrogate pair where JavaScript has shortened an output. Each becomes U+FFFD.
 */
static json_t *parse_mended(const char *text, size_t size)
{
    enum {
        ESCAPE_BYTES = 6
    };
    g_autofree char *mended = g_utf8_make_valid(text, (gssize)size);
    for (char *at = mended; (at = strchr(at, '\\')) && at[1];) {
        if (at[1] != 'u' || strnlen(at, ESCAPE_BYTES) < ESCAPE_BYTES) {
            at += 2;
            continue;
        }
        bool is_surrogate = g_ascii_tolower(at[2]) == 'd' && g_ascii_xdigit_value(at[3]) >= 0x8;
        if (is_surrogate && g_ascii_xdigit_value(at[3]) < 0xc &&
            g_ascii_strncasecmp(at + ESCAPE_BYTES, "\\ud", 3) == 0 &&
            g_ascii_xdigit_value(at[ESCAPE_BYTES + 3]) >= 0xc)
            at += ESCAPE_BYTES;
        else if (is_surrogate || g_str_has_prefix(at, "\\u0000"))
            memcpy(at + 2, (const char[]){ 'f', 'f', 'f', 'd' }, 4);
        at += 2;
    }
    /* A tool's schema may give a bound that no 64-bit integer holds. */
    return json_loads(mended, JSON_DECODE_INT_AS_REAL, NULL);
}

static void clear_utterance(void *utterance)
{
    g_free(((struct utterance *)utterance)->text);
}

model_request *model_request_new(const char *path, const char *text, size_t size)
{
    g_autoptr(json_t) body = json_loadb(text, size, 0, NULL);
    if (!body)
        body = parse_mended(text, size);
    if (!json_is_object(body))
        return NULL;
    model_request *request = g_new(model_request, 1);
    *request = (model_request){ .path = path,
                                .body = g_steal_pointer(&body),
                                .offered = json_array(),
                                .tools = json_object(),
                                .history = g_array_new(FALSE, FALSE, sizeof(struct utterance)) };
    g_array_set_clear_func(request->history, clear_utterance);
    model_request_offer(request, json_object_get(request->body, "tools"));
    return request;
}

void model_request_free(model_request *request)
{
    if (!request)
        return;
    json_decref(request->body);
    json_decref(request->offered);
    json_decref(request->tools);
    g_free(request->system);
    g_array_unref(request->history);
    g_free(request);
}

char *model_content_text(const json_t *content)
{
    GString *text = g_string_new(json_string_value(content));
    for (size_t i = 0; i < json_array_size(content); i++) {
        const char *part = json_get_string(json_array_get(content, i), "text");
        g_string_append(text, part ? part : "");
    }
    if (content && !json_is_string(content) && !json_is_array(content))
        json_append(text, content);
    return g_string_free(text, FALSE);
}

enum utterance_kind model_message_kind(const json_t *message)
{
    const char *role = json_get_string(message, "role");
    if (!role)
        return UTTERANCE_USER;
    if (words_contain("system developer", role))
        return UTTERANCE_SYSTEM;
    if (words_contain("assistant model", role))
        return UTTERANCE_MODEL;
    return strcmp(role, "tool") == 0 ? UTTERANCE_RESULT : UTTERANCE_USER;
}

void model_request_add(model_request *request, enum utterance_kind kind, const json_t *content,
                       const char *call_id)
{
    const struct utterance utterance = { kind, model_content_text(content), call_id };
    g_array_append_val(request->history, utterance);
}

/* A tool that the API itself provides has only a type or, in Gemini's, only a key. */
static const char *tool_name(json_t *definition)
{
    const char *type = json_get_string(definition, "type");
    const char *name = json_get_string(definition, "name");
    if (!name && type)
        name = json_get_string(json_object_get(definition, type), "name");
    if (!name)
        name = type;
    return name ? name : json_object_iter_key(json_object_iter(definition));
}

static const json_t *grouped_tools(const json_t *definition)
{
    static const char *const keys[] = { "tools", "functionDeclarations", "function_declarations" };
    const json_t *group = NULL;
    for (size_t i = 0; !group && i < G_N_ELEMENTS(keys); i++)
        group = json_object_get(definition, keys[i]);
    return group;
}

static void offer(model_request *request, const json_t *definitions, const char *space)
{
    for (size_t i = 0; i < json_array_size(definitions); i++) {
        json_t *definition = json_array_get(definitions, i);
        const char *name = tool_name(definition);
        if (grouped_tools(definition)) {
            offer(request, grouped_tools(definition), json_get_string(definition, "name"));
        } else if (name) {
            g_autofree char *full = space ? g_strconcat(space, ".", name, NULL) : g_strdup(name);
            g_autoptr(json_t) tool = json_pack("{s:s, s:s*}", "name", name, "namespace", space);
            json_array_append_new(request->offered, json_string(full));
            json_object_set(request->tools, full, tool);
            if (!json_object_get(request->tools, name))
                json_object_set(request->tools, name, tool);
        }
    }
}

void model_request_offer(model_request *request, const json_t *definitions)
{
    offer(request, definitions, NULL);
}

const struct utterance *model_request_at(const model_request *request, size_t index)
{
    return &g_array_index(request->history, struct utterance, index);
}

bool model_request_says(const model_request *request, enum utterance_kind kind, const char *text)
{
    for (size_t i = 0; i < request->history->len; i++) {
        const struct utterance *said = model_request_at(request, i);
        if (said->kind == kind && strstr(said->text, text))
            return true;
    }
    return kind == UTTERANCE_SYSTEM && request->system && strstr(request->system, text);
}

/* Moves *next past the model's saying of the text. Clients trim what they keep. */
static bool find_text(const model_request *request, const char *text, size_t *next)
{
    g_autofree char *wanted = g_strstrip(g_strdup(text));
    for (size_t i = *next; i < request->history->len; i++) {
        if (model_request_at(request, i)->kind != UTTERANCE_MODEL)
            continue;
        g_autofree char *said = g_strdup(model_request_at(request, i)->text);
        if (strcmp(g_strstrip(said), wanted) == 0) {
            *next = i + 1;
            return true;
        }
    }
    return false;
}

/* Moves *next past the calls' results, which may be in any order. Gemini's need not have ids. */
static bool find_results(const model_request *request, const json_t *calls, size_t *next)
{
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(calls); i++)
        g_hash_table_add(missing, (char *)json_get_string(json_array_get(calls, i), "id"));
    for (size_t i = *next, nameless = 0; i < request->history->len; i++) {
        const struct utterance *result = model_request_at(request, i);
        if (result->kind < UTTERANCE_RESULT)
            continue;
        if (result->call_id)
            g_hash_table_remove(missing, result->call_id);
        else
            nameless++;
        if (nameless >= g_hash_table_size(missing)) {
            *next = i + 1;
            return true;
        }
    }
    return false;
}

size_t model_request_place(const model_request *request, const json_t *steps)
{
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

bool model_request_mentions(const model_request *request, const char *text)
{
    for (size_t i = request->history->len;
         i-- > 0 && model_request_at(request, i)->kind != UTTERANCE_MODEL;) {
        if (strstr(model_request_at(request, i)->text, text))
            return true;
    }
    return false;
}
