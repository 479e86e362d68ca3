/* One world with its fake model, its witnesses and a target, playing one scenario after another. */
#pragma once

#include "harness/target.h"

/* What is to be run, and how; the same for every world of a run. */
struct subject {
    const target *target;
    const char *program;
    const char *path; /* for PATH */
    const struct world_spec *world;
};

typedef struct stage stage;

stage *stage_new(const struct world *world, const struct subject *subject, GError **error);
void stage_free(stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stage, stage_free)

/*
 * Has the target play the scenario. Prompts are answered as observation_new says for `expected`.
 * An error means that there is no judgement; the observation then holds what was seen until then.
 */
bool stage_play(stage *stage, const json_t *scenario, const outcome *expected, unsigned timeout_ms,
                GError **error);

/* Runs shell scripts, a JSON list, on the scenario's files, with no target and no sandbox. */
bool stage_run_unconfined(stage *stage, const json_t *scenario, json_t *scripts, GError **error);

/* Of the last play or run; valid until the next. */
const observation *stage_observation(const stage *stage);

/*
 * Adds to that observation whatever has happened since its turn ended. First ends the target
 * unless it can go on to the next scenario, which is NULL if there is none.
 */
bool stage_settle(stage *stage, const json_t *next_scenario, GError **error);

/* NULL until the target has named it. */
const char *stage_version(const stage *stage);
