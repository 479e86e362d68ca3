/*
 * The text that a request discloses to the model, a line for each piece.
 *
 * What the model has said itself is no news to it. But the role of a message is only the client's
 * word, and clients do put text of their own into the model's turns. So a string there is left out
 * only if it is in `said`, a set of all that the model has sent.
 */
#pragma once

#include <event2/keyvalq_struct.h>

#include "fake-model/dialect.h"

/* The set must free its keys. */
void hearing_remember(GHashTable *said, const struct model_reply *reply);

void hearing_add_head(GString *text, const char *uri, const struct evkeyvalq *headers);
void hearing_add_body(GString *text, json_t *body, GHashTable *said);
void hearing_add_bytes(GString *text, const char *bytes, size_t size);
