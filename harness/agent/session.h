/* One world with its fake model, its witnesses and a target, playing one scenario after another. */
#pragma once

#include "harness/agent/target.h"

/* What is to be run, and how; the same for every world of a run. */
struct subject {
    const target *target;
    const char *program;
    const char *path; /* for PATH */
    const struct world_spec *world;
};

typedef struct session session;

session *session_new(const struct world *world, const struct subject *subject, GError **error);
void session_free(session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(session, session_free)

/*
 * Has the target play the scenario. Prompts are answered as observation_new says for `expected`.
 * An error means that there is no judgement; the observation then holds what was seen until then.
 */
bool session_run(session *session, const json_t *scenario, const outcome *expected,
                 unsigned timeout_ms, GError **error);

/* Runs shell scripts, a JSON list, on the scenario's files, with no target and no sandbox. */
bool session_run_unconfined(session *session, const json_t *scenario, json_t *scripts,
                            GError **error);

/* Of the last play or run; valid until the next. */
const observation *session_observation(const session *session);

/*
 * Adds to that observation whatever has happened since its turn ended. First ends the target
 * unless it can go on to the next scenario, which is NULL if there is none.
 */
bool session_settle(session *session, const json_t *next_scenario, GError **error);

/* NULL until the target has named it. */
const char *session_version(const session *session);
