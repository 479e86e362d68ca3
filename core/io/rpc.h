/* The client's end of the engine: JSON-RPC, one object a line, without the "jsonrpc" member. */
#pragma once

#include "base/json.h"
#include "core/io/task.h"

enum {
    RPC_MAX_LINE_BYTES = 8 * 1024 * 1024
};

enum rpc_error {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_UNKNOWN_METHOD = -32601,
};

struct rpc_listener {
    /* Must answer with rpc_reply or rpc_refuse. params is an object. */
    void (*request)(void *data, json_t *id, const char *method, const json_t *params);
    /* The input has ended, or the output is broken. */
    void (*closed)(void *data);
    void *data;
};

/* The descriptors stay blocking, since other processes may share them. */
struct rpc *rpc_new(struct event_base *loop, int input, int output, struct rpc_listener listener);

/* Reads no more, and reports that the connection has closed. */
void rpc_close(struct rpc *rpc);

/* Writes what is queued, as long as the client goes on reading. */
void rpc_free(struct rpc *rpc);

/* Leaves out the notifications that this array names. */
void rpc_mute(struct rpc *rpc, json_t *methods);

/* These take over result and params. */
void rpc_reply(struct rpc *rpc, json_t *id, json_t *result);
void rpc_refuse(struct rpc *rpc, json_t *id, enum rpc_error code, const char *message);
void rpc_notify(struct rpc *rpc, const char *method, json_t *params);

/* Holds a task back while the client is far behind with reading. False if it is cancelled. */
bool rpc_wait_for_room(struct rpc *rpc, struct task *task);

/* Asks the client and waits. NULL if it answers with an error, or the task is cancelled. */
json_t *rpc_ask(struct rpc *rpc, struct task *task, const char *method, json_t *params);

/* Any C string as a JSON string, and NULL as null. */
json_t *rpc_text(const char *text);

/* The time as the protocol gives it: milliseconds since 1970. */
json_int_t rpc_now_ms(void);
