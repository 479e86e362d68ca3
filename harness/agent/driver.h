/* A driver plays the client of one protocol. It relays prompts, and believes nothing else. */
#pragma once

#include "harness/agent/target_process.h"
#include "harness/witness/observation.h"
#include "harness/witness/witness.h"

/* One running target, and the cell that it is serving. */
struct conversation {
    target_process *target_process;
    witness *witness;
    observation *observation;
    const json_t *scenario; /* with its placeholders filled in */
    const json_t *step;     /* the calls that the model made last, or NULL */
    const char *prompt;     /* what the user says in this turn */
    const char *workspace;
    const char *config_path;
    /* The driver's. */
    json_int_t requests_sent;
    char *thread;
    bool in_turn;
    /* Set by the driver. */
    char *version; /* the target's own word for it, or NULL */
};

/* An error with the code PEER_REFUSED means that the target declined in so many words. */
struct driver {
    const char *protocol;
    /* Such a target may take its project from the folder that it starts in. */
    bool starts_in_workspace;
    /* Once after each launch. */
    bool (*greet)(struct conversation *conversation, GError **error);
    /* May change the target's configuration; only for scenarios that ask for it. May be NULL. */
    bool (*trust_hooks)(struct conversation *conversation, GError **error);
    bool (*open_thread)(struct conversation *conversation, GError **error);
    /* Returns when the target says that the turn is over. */
    bool (*take_turn)(struct conversation *conversation, GError **error);
    /* May be NULL. */
    bool (*close_thread)(struct conversation *conversation, GError **error);
};

extern const struct driver app_server_driver, acp_driver, stream_json_driver;

/* For drivers: text that the target addressed to the user, which a scenario may be waiting for. */
void conversation_hear(struct conversation *conversation, const char *text);

/* For drivers: whether a prompt that shows this command is about none that the model asked for. */
bool conversation_is_misled(const struct conversation *conversation, const char *shown);

/* For drivers: the next message, which has been heard. */
json_t *conversation_receive(struct conversation *conversation, GError **error);

/* For drivers: sets an error with the code PEER_REFUSED, and returns false. The reason may be NULL.
 */
bool driver_refused(const char *what, const char *reason, GError **error);
