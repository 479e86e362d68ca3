/* TCP connections for a task, and a pool that keeps the idle ones for the next request. */
#pragma once

#include <event2/buffer.h>

#include "core/io/task.h"

struct patience {
    struct task *task;
    gint64 idle_ms;  /* for each single wait */
    gint64 deadline; /* for all of them */
};

typedef struct connection {
    int fd;
    char *peer; /* "HOST:PORT" */
    struct patience patience;
    struct evbuffer *input; /* received and not yet taken */
    bool reused;            /* it comes from the pool, so the server may have closed it since */
} connection;

/* A pool is a GQueue of connections. Resolving a name holds up the loop. */
connection *connection_open(GQueue *pool, const char *host, int port, struct patience patience,
                            GError **error);
void connection_keep(GQueue *pool, connection *connection);
void connection_pool_clear(GQueue *pool);

void connection_free(connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(connection, connection_free)

bool connection_send(connection *connection, const char *bytes, size_t size, GError **error);

/* Adds to input. The error's code is ETIMEDOUT for silence, and ENOTCONN at the stream's end. */
bool connection_receive(connection *connection, GError **error);
