/*
 * A model server that follows a script. It keeps no state about a conversation: each request holds
 * the history, and is answered with the first step whose calls do not all have a result in it.
 *
 * A script is a JSON object:
 *   "steps"     a list of steps; a step is a list of calls, made together; a call has "id", "name",
 *               and either "arguments" (an object) or "input" (free text)
 *   "reviews"   replies to a reviewer's requests, in order, the last one repeating: a text, an
 *               object (sent as JSON text), or a number (an HTTP status to fail with)
 */
#pragma once

#include <event2/event.h>

#include "base/json.h"

enum {
    MODEL_MAX_REQUEST_BYTES = 16 * 1024 * 1024
};

typedef struct model_server model_server;

/* For one request these are called in this order. */
struct model_listener {
    void (*heard)(void *data, const char *body, size_t size);
    /* For every result in the history. May edit the steps that are still to come. */
    void (*told)(void *data, const char *call_id, const char *text);
    void (*called)(void *data, const json_t *step);
    void (*reviewed)(void *data, const json_t *reply);
    void *data;
};

/* Listens on a free loopback port. */
model_server *model_server_new(struct event_base *base, const struct model_listener *listener,
                               GError **error);
void model_server_free(model_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_server, model_server_free)

unsigned model_server_port(const model_server *server);

/* Keeps a reference to the script, and starts its reviews from the first. */
void model_server_set_script(model_server *server, json_t *script);
