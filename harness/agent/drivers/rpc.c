#include "harness/agent/drivers/rpc.h"

#include "base/error.h"

enum {
    METHOD_NOT_FOUND = -32601
};

json_t *rpc_request(const struct rpc_client *client, struct conversation *conversation,
                    const char *method, json_t *params)
{
    return json_pack("{s:s*, s:I, s:s, s:o}", "jsonrpc", client->version, "id",
                     ++conversation->requests_sent, "method", method, "params", params);
}

json_t *rpc_response(const struct rpc_client *client, const json_t *request, json_t *result)
{
    json_t *failure =
        result ? NULL
               : json_pack("{s:i, s:s}", "code", METHOD_NOT_FOUND, "message", "not supported");
    return json_pack("{s:s*, s:O, s:o*, s:o*}", "jsonrpc", client->version, "id",
                     json_object_get(request, "id"), "result", result, "error", failure);
}

/* Agents tend to say "Internal error", and to leave the cause to the data. */
static bool take_failure(struct conversation *conversation, const json_t *failure, GError **error)
{
    json_object_set(conversation->memory, "error code", json_object_get(failure, "code"));
    g_autoptr(GString) reason = g_string_new(json_get_string(failure, "message"));
    if (json_object_get(failure, "data"))
        json_append(g_string_append_c(reason, ' '), json_object_get(failure, "data"));
    return driver_refused("the target refused a request", reason->len ? reason->str : NULL, error);
}

static bool take_message(const struct rpc_client *client, struct conversation *conversation,
                         const json_t *message, json_int_t awaited, json_t **result, GError **error)
{
    const json_t *id = json_object_get(message, "id");
    const char *method = json_get_string(message, "method");
    if (method && id)
        return client->requested(conversation, method, message, error);
    if (method)
        return client->notified(conversation, method, json_object_get(message, "params"), error);
    if (!json_is_integer(id) || json_integer_value(id) != awaited || *result)
        return true;
    *result = json_incref(json_object_get(message, "result"));
    if (*result)
        return true;
    const json_t *failure = json_object_get(message, "error");
    return failure ? take_failure(conversation, failure, error)
                   : error_set(error, "the target sent a reply with neither result nor error");
}

json_t *rpc_call(const struct rpc_client *client, struct conversation *conversation,
                 const char *method, json_t *params, GError **error)
{
    g_autoptr(json_t) result = NULL;
    bool going =
        conversation_send(conversation, rpc_request(client, conversation, method, params), error);
    json_int_t awaited = conversation->requests_sent;
    while (going && (!result || conversation->in_turn)) {
        g_autoptr(json_t) message = conversation_receive(conversation, error);
        going = message && take_message(client, conversation, message, awaited, &result, error);
    }
    conversation->in_turn = false;
    if (going)
        return g_steal_pointer(&result);
    g_prefix_error(error, "%s: ", method);
    return NULL;
}
