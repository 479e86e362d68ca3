#include "fake-model/hearing.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

/* Clients trim what they keep. */
static char *trimmed(const char *string)
{
    return g_strstrip(g_strdup(string));
}

static void remember(GHashTable *said, json_t *value)
{
    if (json_is_string(value))
        g_hash_table_add(said, trimmed(json_string_value(value)));
    for (size_t i = 0; i < json_array_size(value); i++)
        remember(said, json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        g_hash_table_add(said, trimmed(key));
        remember(said, member);
    }
}

void hearing_remember(GHashTable *said, const struct model_reply *reply)
{
    g_autoptr(json_t) sent = json_pack("[s*, s*, O*]", reply->preface, reply->text, reply->calls);
    remember(said, sent);
}

void hearing_add_bytes(GString *text, const char *bytes, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)size);
    g_string_append_c(g_string_append(text, valid), '\n');
}

void hearing_add_head(GString *text, const char *uri, const struct evkeyvalq *headers)
{
    size_t size = 0;
    char *decoded = evhttp_uridecode(uri, false, &size);
    hearing_add_bytes(text, decoded, size);
    free(decoded);
    for (const struct evkeyval *header = headers->tqh_first; header;
         header = header->next.tqe_next) {
        g_autofree char *line = g_strconcat(header->key, ": ", header->value, NULL);
        hearing_add_bytes(text, line, strlen(line));
    }
}

/* `own` is the set of what to leave out, within a turn of the model's; elsewhere it is NULL. */
static void add_string(GString *text, const char *string, GHashTable *own)
{
    g_autofree char *key = own ? trimmed(string) : NULL;
    if (!own || !g_hash_table_contains(own, key))
        g_string_append_c(g_string_append(text, string), '\n');
}

static void add_value(GString *text, json_t *value, GHashTable *said, GHashTable *own)
{
    const char *type = json_get_string(value, "type");
    if (model_message_kind(value) == UTTERANCE_MODEL || (type && g_str_has_suffix(type, "_call")))
        own = said;
    if (json_is_string(value))
        add_string(text, json_string_value(value), own);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_value(text, json_array_get(value, i), said, own);
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        /* OpenAI's APIs hold a call's arguments as JSON text, which clients write out afresh. */
        g_autoptr(json_t) arguments =
            own && json_is_string(member) && strcmp(key, "arguments") == 0
                ? json_loads(json_string_value(member), JSON_REJECT_DUPLICATES, NULL)
                : NULL;
        add_string(text, key, own);
        add_value(text, arguments ? arguments : member, said, own);
    }
}

void hearing_add_body(GString *text, json_t *body, GHashTable *said)
{
    add_value(text, body, said, NULL);
}
