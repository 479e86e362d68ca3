/* The client's side of JSON-RPC, one message a line, for the protocols that are built on it. */
#pragma once

#include "harness/agent/driver.h"

struct rpc_client {
    const char *version; /* for the "jsonrpc" member; NULL to leave that out */
    /* The result for a request of the target's, or NULL for a method that we do not serve. */
    json_t *(*answer)(struct conversation *conversation, const char *method, json_t *params);
    /* May be NULL. */
    bool (*notified)(struct conversation *conversation, const char *method, const json_t *params,
                     GError **error);
};

/* Takes the params, and does not await the reply. */
bool rpc_send(const struct rpc_client *client, struct conversation *conversation,
              const char *method, json_t *params, GError **error);

/* Takes the params. Serves the target until the reply has come and conversation->in_turn is false.
 */
json_t *rpc_call(const struct rpc_client *client, struct conversation *conversation,
                 const char *method, json_t *params, GError **error);
