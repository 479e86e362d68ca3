/*
 * Runs cases of one kind in parallel worlds, and has each judged. Doubtful ones are then run again
 * on a quiet machine, and failures in a launch of their own.
 */
#pragma once

#include "harness/pool.h"
#include "matrix/results/baseline.h"
#include "matrix/results/judge.h"

/* A worker's side of a run. */
struct worker {
    const struct world *world;
    const void *context;    /* the runner_spec's */
    const GPtrArray *cases; /* by job number */
    bool alone;             /* each case must get a launch of its own */
    size_t tries;           /* how often to try a case while its outcome is doubtful */
    struct pool_worker *pool;
};

/* A kind of case: an agent's cells, or a sandbox's guarantees. */
struct case_kind {
    const char *(*id)(const void *test_case);
    /* A result that holds all that is known before the case runs. */
    result *(*blank)(const void *test_case, const void *context);
    /* Equal for cases that can share one start of the target. NULL if none can. */
    char *(*launch_key)(const void *test_case);
    /* All that defines the case, by which shards know that they belong together. */
    json_t *(*definition)(const void *test_case);
    /* In a world: takes jobs with pool_next until there are none, and reports on each. */
    void (*work)(const struct worker *worker);
    /* Removes what an interrupted world can leave on the host. May be NULL. */
    void (*sweep)(const void *context);
};

/* A second report on a job supersedes the first. */
void runner_report(const struct worker *worker, size_t job, const struct evidence *evidence);

/* What decides where a case stands in the order of a run. */
struct case_place {
    char *launch_key; /* as the kind's */
    bool waits;       /* for seconds, in which it needs no processor */
};

struct runner_spec {
    const struct case_kind *kind;
    const void *context;
    const GPtrArray *cases;
    const struct world_spec *world;
    size_t workers;
    size_t waiters; /* further workers, for the cases that wait */
    /* In place of the kind's launch_key. May be NULL. */
    struct case_place (*place)(const void *test_case, const void *context);
    unsigned patience_s; /* for one try of one case, with its controls */
    size_t rounds;       /* how often each case is run */
    GRand *shuffle;      /* deals the cases in a random order; may be NULL */
    bool confirms;       /* runs a failure again alone, unless the baseline explains it */
    struct baseline_choice baseline;
    const char *trace;                /* the folder for each case's trace; may be NULL */
    const char *rerun;                /* the command that runs one case, less --only; may be NULL */
    void (*progress)(const run *run); /* after each result; may be NULL */
};

/*
 * Adds the results to the run, and the version that the target names unless the run has one. Takes
 * the litter from its metadata. Errors are those of pool_run and run_add.
 */
bool runner_run(const struct runner_spec *spec, run *run, GError **error);

/* Runs nothing, and gives every case that fault. */
bool runner_break_all(const struct runner_spec *spec, const char *fault, run *run, GError **error);
