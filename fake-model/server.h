/*
 * A model server that follows a script (fake-model/script.h). It keeps no state about a
 * conversation: each request holds the history, and gets the first step that is not in it yet.
 */
#pragma once

#include <event2/event.h>

#include "base/json.h"

enum {
    MODEL_MAX_REQUEST_BYTES = 16 * 1024 * 1024
};

typedef struct model_server model_server;

/* One request, and what it was given. */
struct model_exchange {
    const char *path;
    const char *body;
    size_t body_size;
    const char *dialect;  /* NULL if the path is none's */
    size_t step;          /* counted from 1; 0 for none */
    const json_t *fault;  /* the one injected, or NULL */
    const char *surprise; /* why the script did not expect the request, or NULL */
};

/* For one request these are called in this order, before any reply is sent. Each may be NULL. */
struct model_listener {
    void (*heard)(void *data, const char *body, size_t size);
    /*
     * For every result in the history. One that the client marks as an error begins "error: ". May
     * edit the steps that are still to come.
     */
    void (*told)(void *data, const char *call_id, const char *text);
    void (*called)(void *data, const json_t *calls);
    void (*reviewed)(void *data, const json_t *reply);
    void (*answered)(void *data, const struct model_exchange *exchange);
    void *data;
};

/* Listens on loopback; port 0 is any free one. */
model_server *model_server_new(struct event_base *base, unsigned port,
                               const struct model_listener *listener, GError **error);
void model_server_free(model_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_server, model_server_free)

unsigned model_server_port(const model_server *server);

/* Keeps a reference to the script, and starts its reviews and faults from the first. */
void model_server_set_script(model_server *server, json_t *script);
