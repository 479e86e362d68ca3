/*
 * A driver plays the client of one protocol, and owns the transport to the target. It relays
 * prompts, and believes nothing else.
 */
#pragma once

#include "harness/agent/prompt.h"
#include "harness/agent/target_process.h"
#include "harness/agent/user.h"
#include "harness/witness/witness.h"

/* One target, and the scenario that it is serving. */
struct conversation {
    /* For as long as the session lasts. */
    const struct target *target;
    struct event_base *base;
    witness *witness;
    struct call_terms terms;
    const char *config_path;
    /* For one scenario. */
    const struct driver *driver;
    const scenario *scenario; /* with its placeholders filled in */
    struct user *user;
    observation *observation;
    struct target_launch launch;
    const char *opening; /* what the user says in this turn */
    json_t *pending;     /* from the id of each call that the model awaits to its index */
    bool is_closing;     /* the model has had its last word in this turn, or will get none */
    json_t *last_yes;    /* the message that held it */
    bool
        is_unsettled; /* after such a reply, the target may end the turn in any way or not at all */
    bool is_remembering; /* it has had a reply that may outlast the scenario */
    /* The driver's. */
    target_process *process;
    json_int_t requests_sent;
    char *thread;
    bool in_turn;
    json_t *memory; /* an object, emptied for each scenario */
    char *version;  /* the target's own word for it, or NULL */
};

/* An error with the code TARGET_REFUSED means that the target declined in so many words. */
struct driver {
    const char *protocol;
    /* Such a target may take its project from the folder that it starts in. */
    bool starts_in_workspace;
    bool has_no_parameters; /* so those of a thread or a turn must become arguments */
    bool exits_after_turn;  /* so each later turn is a resumption */
    bool uses_terminal;
    const char
        *request_id; /* the member by which an answer finds its question; NULL if there is none */
    /* Starts the target as conversation->launch says, unless that is left for later. Only take_turn
     * is never NULL. */
    bool (*start)(struct conversation *conversation, GError **error);
    /* May change the target's configuration; only for scenarios that ask for it. */
    bool (*trust_hooks)(struct conversation *conversation, GError **error);
    bool (*open_thread)(struct conversation *conversation, GError **error);
    /* Starts the target again, as conversation->launch says, and takes up the last thread. */
    bool (*resume_thread)(struct conversation *conversation, GError **error);
    /* Returns when the target says that the turn is over. */
    bool (*take_turn)(struct conversation *conversation, GError **error);
    bool (*close_thread)(struct conversation *conversation, GError **error);
    /*
     * The list of messages that give that reply to the request, or NULL if the protocol or the
     * request has no way to. It is never given the replies that are made up of others, or a
     * hang-up. An interruption may come with no request.
     */
    json_t *(*word_reply)(struct conversation *conversation, const json_t *request,
                          struct reply reply);
    /* Takes one of those messages. If NULL, each is sent as a line of JSON. */
    bool (*send)(struct conversation *conversation, json_t *message, GError **error);
};

extern const struct driver app_server_driver, acp_driver, stream_json_driver, headless_driver,
    terminal_driver;

/* The one that the scenario names, or else the target's. */
const struct driver *driver_for(const struct target *target, const scenario *scenario);

/* Stops the turn, as a user would. Only the changes to files from now on count. */
bool conversation_interrupt(struct conversation *conversation, GError **error);

/* The rest is for drivers. */

/* Starts the target's process, in place of any earlier one. */
bool conversation_launch(struct conversation *conversation, GError **error);

/* Takes the message. */
bool conversation_send(struct conversation *conversation, json_t *message, GError **error);

json_t *conversation_receive(struct conversation *conversation, GError **error);

/* Text that the target addressed to the user, which a scenario may be waiting for. */
void conversation_hear(struct conversation *conversation, const char *text);

/* Records the prompt, puts it to the user, and sends the reply to the request that held it. */
bool conversation_answer(struct conversation *conversation, const struct prompt *prompt,
                         const json_t *request, GError **error);

/* Sets an error with the code TARGET_REFUSED, and returns false. The reason may be NULL. */
bool driver_refused(const char *what, const char *reason, GError **error);
