/* An item: what the client is shown of a message, a command or a patch. It may outlive its turn. */
#pragma once

#include "core/agent/turn.h"

typedef struct item {
    json_t *fields; /* type, id and the rest; change them before completing it */
    json_t *address;
    struct rpc *client;
    bool started;
} item;

/* Takes over fields. The client hears nothing yet. */
item *item_new(const struct turn *turn, const char *type, const char *id, json_t *fields);

/* Sends item/started, the first time. */
void item_start(item *item);

/* Sends a notification about the item, and takes over params. */
void item_notify(const item *item, const char *method, json_t *params);

/* Sends item/completed. status is NULL for a message, which has none. */
void item_complete(item *item, const char *status);

/* Completes the item of an action that was not approved. */
void item_refuse(item *item, const answer *answer);

void item_free(item *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(item, item_free)
