/* The client's side of JSON-RPC, one message a line, for the protocols that are built on it. */
#pragma once

#include "harness/agent/driver.h"

struct rpc_client {
    const char *version; /* for the "jsonrpc" member; NULL to leave that out */
    /* Answers a request of the target's. */
    bool (*requested)(struct conversation *conversation, const char *method, const json_t *request,
                      GError **error);
    bool (*notified)(struct conversation *conversation, const char *method, const json_t *params,
                     GError **error);
};

/* A request with a fresh id. Takes the params. */
json_t *rpc_request(const struct rpc_client *client, struct conversation *conversation,
                    const char *method, json_t *params);

/* The reply to a request. Takes the result; with none, it says that the method is not served. */
json_t *rpc_response(const struct rpc_client *client, const json_t *request, json_t *result);

/*
 * Takes the params. Serves the target until the reply has come and conversation->in_turn is false.
 * The code of an error reply is left in conversation->memory, as "error code".
 */
json_t *rpc_call(const struct rpc_client *client, struct conversation *conversation,
                 const char *method, json_t *params, GError **error);
