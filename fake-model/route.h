/* Which of a script's conversations a request belongs to, and what it gets there. */
#pragma once

#include <event2/http.h>

#include "fake-model/dialect.h"
#include "fake-model/server.h"

/* Borrows from the script. */
typedef struct model_answer {
    const char *conversation;
    struct model_reply reply;
    const json_t *fault;
    char *surprise;
    char *made_text;
} model_answer;

void model_answer_clear(model_answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model_answer, model_answer_clear)

/*
 * `counts` holds how many of its faults each step has given, and how many of its replies each side:
 * a size_t from g_new, by the table's address. Calls the listener's unoffered, told and replied.
 */
model_answer route_request(const json_t *script, GHashTable *counts, const model_request *request,
                           const struct evkeyvalq *headers, const struct model_listener *listener);
