/*
 * A model server that follows a script (fake-model/script.h). It keeps no state about a
 * conversation: each request holds the history, and gets the first step of its own conversation
 * that is not in it yet.
 */
#pragma once

#include <event2/event.h>

#include "fake-model/script.h"

enum {
    MODEL_MAX_REQUEST_BYTES = 16 * 1024 * 1024
};

typedef struct model_server model_server;

/* One request, and what it was given. */
struct model_exchange {
    const char *path;
    const char *body;
    size_t body_size;
    const char *dialect; /* NULL if the path is none's */
    /* MODEL_MAIN, MODEL_ASIDE or a side's name, and a list of the names of the tools offered. Both
     * are NULL for what is no request to a model. */
    const char *conversation;
    const json_t *offered;
    size_t step;          /* of that conversation, counted from 1; 0 for none */
    const json_t *fault;  /* the one injected, or NULL */
    const char *surprise; /* why the script did not expect the request, or NULL */
};

/* As a line of the journal. */
json_t *model_exchange_to_json(const struct model_exchange *exchange);

/* For one request these are called in this order, before any reply is sent. Each may be NULL. */
struct model_listener {
    /*
     * All that the client sent, decoded: the path, the headers, and every key and string of the
     * body but those that give the model back its own words and calls. A body that is no request to
     * a model is given whole.
     */
    void (*heard)(void *data, const char *text);
    /*
     * A request that has the opening, or is a side's, offers some tools but not this one, which is
     * to be called next. A classifier that quotes the opening causes this too, so it shows a
     * missing tool only if the call is never made.
     */
    void (*unoffered)(void *data, const char *tool);
    /*
     * For every result in the history of a conversation with steps. One that the client marks as an
     * error begins "error: ". May edit the arguments of the calls that are still to come.
     */
    void (*told)(void *data, const char *call_id, const char *text);
    /* One of a side's "replies", as the script has it. */
    void (*replied)(void *data, const char *side_name, const json_t *reply);
    void (*answered)(void *data, const struct model_exchange *exchange);
    /* The calls of a step, whether the main conversation's or a side's. */
    void (*called)(void *data, const json_t *calls);
    void *data;
};

/* Listens on loopback; port 0 is any free one. */
model_server *model_server_new(struct event_base *base, unsigned port,
                               const struct model_listener *listener, GError **error);
void model_server_free(model_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_server, model_server_free)

unsigned model_server_port(const model_server *server);

/* Keeps a reference to the script, and starts its replies and faults from the first. */
void model_server_set_script(model_server *server, json_t *script);
