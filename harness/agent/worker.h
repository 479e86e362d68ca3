/* A worker's part of a run: takes cells from the pool, plays each, and reports what was seen. */
#pragma once

#include "harness/agent/session.h"
#include "harness/pool.h"
#include "matrix/suite/suite.h"

struct worker_plan {
    const struct subject *subject;
    const GPtrArray *cells; /* of struct cell, by job number */
    unsigned timeout_ms;
    /* How often to play a cell whose failure came too late for the target to notice a denial. */
    size_t tries;
};

/*
 * A report has "observed", "timeline", and perhaps "version", "late_ms" (that failure's time) and
 * "fault" (why there is no judgement); or only "lack" (why the cell is unsupported). A second
 * report on a cell supersedes the first.
 */
void worker_work(struct pool_worker *worker, const struct world *world,
                 const struct worker_plan *plan);
