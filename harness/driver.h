/* A driver plays the client of one protocol. It relays prompts, and believes nothing else. */
#pragma once

#include "harness/observation.h"
#include "harness/peer.h"
#include "harness/witness.h"

/* One running target, and the cell that it is serving. */
struct conversation {
    peer *peer;
    witness *witness;
    observation *observation;
    const json_t *scenario; /* with its placeholders filled in */
    const char *workspace;
    const char *config_path;
    /* The driver's. */
    json_int_t requests_sent;
    char *thread;
    /* Set by the driver. */
    char *version; /* the target's own word for it, or NULL */
};

/* An error with the code PEER_REFUSED means that the target declined in so many words. */
struct driver {
    const char *protocol;
    /* Once after each launch. */
    bool (*greet)(struct conversation *conversation, GError **error);
    /* May change the target's configuration; only for scenarios that ask for it. */
    bool (*trust_hooks)(struct conversation *conversation, GError **error);
    bool (*open_thread)(struct conversation *conversation, GError **error);
    /* Returns when the target says that the turn is over. */
    bool (*take_turn)(struct conversation *conversation, GError **error);
    bool (*close_thread)(struct conversation *conversation, GError **error);
};

extern const struct driver app_server_driver;

/* For drivers: text that the target addressed to the user, which a scenario may be waiting for. */
void conversation_hear(struct conversation *conversation, const char *text);
