/*
 * Numbered jobs spread over parallel workers, each in a world of its own. Neighbouring jobs go to
 * one worker where they can, so that they share its launches and its controls.
 */
#pragma once

#include "base/json.h"
#include "harness/world/world.h"

struct pool_worker;

struct pool_spec {
    const struct world_spec *world;
    size_t workers;
    size_t jobs;
    /* The last jobs may do little but wait. That many more workers take them, beside the rest. */
    size_t waiting_jobs, waiters;
    /* A worker that stays silent for this long is ended, and its job lost. */
    unsigned patience_s;

    /* In the world: takes jobs with pool_next until there are none, and reports on each. */
    void (*work)(struct pool_worker *worker, const struct world *world, void *data);

    /* In the caller. Returning false ends the pool with that error. */
    bool (*reported)(size_t job, const json_t *report, void *data, GError **error);
    /* The worker died or hung on this job. Another takes over the rest. */
    bool (*lost)(size_t job, const char *cause, void *data, GError **error);

    void *data;
};

/*
 * Returns when every job is reported or lost, on an error, or on SIGINT, SIGTERM or SIGHUP (an
 * error whose code is EINTR). No world is left in any case.
 */
bool pool_run(const struct pool_spec *spec, GError **error);

bool pool_next(struct pool_worker *worker, size_t *job);

/* A worker may report again on a job that it has already finished. */
void pool_report(struct pool_worker *worker, size_t job, const json_t *report);
