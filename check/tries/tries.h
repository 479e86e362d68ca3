/*
 * Tries actions under variants of the settings, on a real agent.
 *
 * Asking for a try that has not run only queues it. So a caller is written as if every answer were
 * at hand, and tries_settle calls it again after each batch until it asks for nothing new.
 */
#pragma once

#include "check/tries/variant.h"
#include "harness/run_plan.h"

/* The last run of one hook during a try. */
struct hook_run {
    enum {
        HOOK_NOT_RUN,
        HOOK_UNFINISHED,
        HOOK_EXITED,
    } end;
    int status;
    const char *output, *complaint; /* their beginnings, less any secret */
};

struct
try {
    const struct provisions *provisions;
    const struct variant *variant;
    struct action action;
    const char *id;
    /* Once it has run. */
    const result *result;
    enum reach reach;
    const char *cause; /* why the reach is unknown */
    bool is_broken;    /* the cause is a fault, and no lack of the agent's */
};

typedef struct tries tries;

/* Borrows all three. The selection's target must be loaded. */
tries *tries_new(arena *arena, selection *selection, const run_plan *plan);

/* The same variant for the same arguments. Takes the edits, which may be NULL. */
const struct variant *tries_variant(tries *tries, const settings *settings, json_t *edits,
                                    const json_t *layer);

/* From now on, each try under that variant shows what the hooks did in it: try_hook_run. */
void tries_watch_hooks(const struct variant *variant);

const struct try *tries_get(tries *tries, const struct variant *variant,
                            const struct action *action);

/* Lays the files and starts the servers that the action would need, for the tries to come. */
void tries_prepare(tries *tries, const struct action *action);

/* Whether some try has been asked for and has not run. */
bool tries_are_pending(const tries *tries);

/* Fails if a batch cannot be run at all. */
bool tries_settle(tries *tries, void (*ask)(void *data), void *data, GError **error);

/* All so far, of struct try. The first variant's have ids that stay the same from run to run. */
const GPtrArray *tries_all(const tries *tries);

/* Makes the first variant's tries the selection's cases, for a caller that runs them itself. */
void tries_select(tries *tries);

/* That of the last batch, as in a run; NULL before the first. */
const json_t *tries_metadata(const tries *tries);

/* Whether the target's description has what the action needs. */
bool tries_can(const tries *tries, const struct action *action);

struct hook_run try_hook_run(const struct try *try, const struct guard *hook);
