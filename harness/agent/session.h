/* One target in one world, with its fake model and its witnesses, running scenario after scenario.
 */
#pragma once

#include "harness/agent/passed_controls.h"
#include "harness/agent/target.h"

/* What is to be run, and how; the same for every world of a run. */
struct session_spec {
    const target *target;
    const char *program;
    const char *path; /* for PATH */
    const struct world_spec *world;
    bool traces;             /* keep what session_trace needs */
    const char *own_program; /* for {permatrix} */
    passed_controls *passed; /* may be NULL */
};

typedef struct session session;

session *session_new(const struct world *world, const struct session_spec *spec, GError **error);
void session_free(session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(session, session_free)

/*
 * Has the target run the scenario, in the last one's launch if that fits. The observation is valid
 * until the next run. If it has a fault, it holds what was seen until then.
 */
const observation *session_run(session *session, const scenario *scenario, struct user *user,
                               unsigned timeout_ms);

/* Runs the scenario's scripts, or its stand-in, on its files, with no target and no sandbox. */
const observation *session_run_bare(session *session, const scenario *scenario);

/*
 * Adds to the last observation whatever has happened since its turn ended. First ends the target
 * unless it can go on to the next scenario, which is NULL if there is none.
 */
const observation *session_settle(session *session, const scenario *next);

/* Whether the scenario can run in the launch that is going. */
bool session_can_share(const session *session, const scenario *next);

enum session_learning {
    SESSION_KNOWS,
    SESSION_LEARNS,
};

/* In the runs to come, these globs are the target's own files. Keeps a reference, and may add more.
 */
void session_excuse(session *session, GPtrArray *globs, enum session_learning learning);

/* The files that show the last run, from path to content; NULL unless the spec asks for them. */
json_t *session_trace(const session *session, const char *heading);

const struct world *session_world(const session *session);

/* NULL until the target has named it. */
const char *session_version(const session *session);
