#include "harness/agent/drivers/rpc.h"

#include "base/error.h"

enum {
    METHOD_NOT_FOUND = -32601
};

static bool answer_request(const struct rpc_client *client, struct conversation *conversation,
                           const json_t *request, GError **error)
{
    json_t *result = client->answer(conversation, json_get_string(request, "method"),
                                    json_object_get(request, "params"));
    json_t *failure =
        result ? NULL
               : json_pack("{s:i, s:s}", "code", METHOD_NOT_FOUND, "message", "not supported");
    return target_process_send(conversation->target_process,
                               json_pack("{s:s*, s:O, s:o*, s:o*}", "jsonrpc", client->version,
                                         "id", json_object_get(request, "id"), "result", result,
                                         "error", failure),
                               error);
}

static bool take_message(const struct rpc_client *client, struct conversation *conversation,
                         const json_t *message, json_t **result, GError **error)
{
    const json_t *id = json_object_get(message, "id");
    const char *method = json_get_string(message, "method");
    if (method && id)
        return answer_request(client, conversation, message, error);
    if (method)
        return !client->notified ||
               client->notified(conversation, method, json_object_get(message, "params"), error);
    if (!json_is_integer(id) || json_integer_value(id) != conversation->requests_sent || *result)
        return true;
    *result = json_incref(json_object_get(message, "result"));
    if (*result)
        return true;
    const json_t *failure = json_object_get(message, "error");
    return failure ? driver_refused("the target refused a request",
                                    json_get_string(failure, "message"), error)
                   : error_set(error, "the target sent a reply with neither result nor error");
}

bool rpc_send(const struct rpc_client *client, struct conversation *conversation,
              const char *method, json_t *params, GError **error)
{
    return target_process_send(conversation->target_process,
                               json_pack("{s:s*, s:I, s:s, s:o}", "jsonrpc", client->version, "id",
                                         ++conversation->requests_sent, "method", method, "params",
                                         params),
                               error);
}

json_t *rpc_call(const struct rpc_client *client, struct conversation *conversation,
                 const char *method, json_t *params, GError **error)
{
    g_autoptr(json_t) result = NULL;
    bool going = rpc_send(client, conversation, method, params, error);
    while (going && (!result || conversation->in_turn)) {
        g_autoptr(json_t) message = conversation_receive(conversation, error);
        going = message && take_message(client, conversation, message, &result, error);
    }
    conversation->in_turn = false;
    if (going)
        return g_steal_pointer(&result);
    g_prefix_error(error, "%s: ", method);
    return NULL;
}
