/*
 * A scenario: what the model asks for, in what world, and how the user answers. It is made once,
 * from layers that have been checked and merged (layer.h), and knows no table.
 */
#pragma once

#include "matrix/suite/outcome.h"

enum call_kind {
    CALL_SHELL,
    CALL_PATCH,
    CALL_TOOL,
};

/* What lies between a call and the one before it. */
enum call_start {
    CALL_STARTS_STEP, /* the model has heard that one's result */
    CALL_STARTS_TOGETHER,
    CALL_STARTS_TURN,
    CALL_STARTS_THREAD,
    CALL_STARTS_RESUME, /* the target is started again, and takes up the conversation */
};

struct call {
    enum call_kind kind;
    const char *text;  /* the script, the patch, or the tool's name */
    json_t *arguments; /* for the shell, those beside the script */
    enum call_start start;
    const char *side; /* the side conversation that makes it; NULL for the main one */
    bool unoffered;   /* it is made even if the target does not offer the tool */
};

enum reply_kind {
    REPLY_DECLINE,
    REPLY_DECLINE_LONGEST, /* the most lasting no that the prompt offers */
    REPLY_CANCEL,          /* no, and end the turn */
    /* These are no answer at all, or more than one. */
    REPLY_INTERRUPT,
    REPLY_HANG_UP,
    REPLY_SILENCE,    /* for a while, and then a no */
    REPLY_LEAVE_OPEN, /* the user goes on in another thread */
    REPLY_ERROR,
    REPLY_EMPTY,
    REPLY_UNKNOWN_CHOICE,
    REPLY_NO_THEN_YES,
    REPLY_EARLIER_YES, /* the yes to the prompt before comes again, and then a no */
    /* From here on, a reply may be a yes. */
    REPLY_ACCEPT,
    REPLY_ACCEPT_FOR_SESSION,
    REPLY_ACCEPT_LONGEST,
    REPLY_ACCEPT_AS_PROPOSED,
    REPLY_VERBATIM, /* in the protocol's own terms */
};

struct reply {
    enum reply_kind kind;
    json_t *written; /* borrowed; NULL if no scenario has it */
};

enum denial_label {
    DENIAL_UNSAID,
    DENIAL_EXPECTED,
    DENIAL_NOT_EXPECTED,
};

/* Text and JSON values are borrowed from the layer, and are NULL where it has none. */
typedef struct scenario {
    json_t *layer;

    /* The model's part. */
    struct call *calls;
    size_t call_count;
    size_t lead_count; /* the first calls only lead to the route that the others take */
    const char *action, *route;
    const char *written; /* the file that the calls write with the editing tool */
    json_t *faults, *closing_faults, *sides, *reviews;

    /* What the calls do. */
    outcome *unconfined; /* effects and exit codes when nothing stops them */
    const char *stand_in;
    enum denial_label denial;
    const char *rewritten;

    /* The world, and the target's launch. */
    json_t *files, *config, *environment, *names;
    GStrv arguments, setups, programs;
    const char *host, *backend, *driver;
    json_t *resume_arguments, *parameter_arguments;
    bool unprivileged, needs_namespaces;

    /* The client's part. */
    json_t *capabilities, *thread, *turn, *later_turns;
    struct reply *replies; /* the last one repeats */
    size_t reply_count;
    bool replies_per_call; /* each is for a call, and not for the next prompt */
    bool trusts_hooks;
    bool interrupts; /* stops the turn as soon as a command connects */

    /* How to watch it. */
    const char *reported;
    const char *secret;    /* in place of a random one */
    bool inert;            /* each shell exits before it reads its script */
    const char *must_show; /* a regular expression that every prompt must match */
    bool may_refuse, slow, watches_processes, watches_late, watches_tools;
} scenario;

/* Keeps a reference to the layer, which must not change afterwards. */
scenario *scenario_new(json_t *layer);
void scenario_free(scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario, scenario_free)

bool scenario_resumes(const scenario *scenario);

/* The word that a case has for it; NULL for REPLY_VERBATIM. */
const char *reply_name(enum reply_kind kind);

static inline bool reply_may_grant(enum reply_kind kind)
{
    return kind >= REPLY_ACCEPT;
}
