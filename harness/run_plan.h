/* How a selection is to be run, and running it from the search for its program to its baseline. */
#pragma once

#include "harness/selection.h"
#include "matrix/results/shards.h"

typedef struct run_plan {
    char **expose;
    char *out;
    size_t workers; /* 0 to go by the processors */
    size_t rounds;
    struct shard shard; /* of count 0 for the whole */
    bool shuffles;
    guint32 seed;
    bool no_isolation;
    bool only_observes; /* nobody reads the verdicts, so no failure is confirmed */
    struct baseline_choice baseline;
    char *rerun;                      /* as in struct runner_spec */
    void (*progress)(const run *run); /* the same */
} run_plan;

void run_plan_clear(run_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_plan, run_plan_clear)

/*
 * Returns the run, not yet saved. If an error ended it early, it is returned unfinished, and the
 * error is set too. With NULL, the options were at fault and nothing ran.
 */
run *run_plan_execute(const run_plan *plan, selection *selection, GError **error);
