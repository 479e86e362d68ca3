/* Runs cells on a target and judges them: all in parallel, then the doubtful ones alone. */
#pragma once

#include "harness/agent/session.h"
#include "matrix/suite/suite.h"

struct runner_spec {
    const struct subject *subject;
    const GPtrArray *cells; /* of struct cell */
    size_t workers;
    /* Takes a result, which supersedes any earlier one of that id. False ends the run. */
    bool (*judged)(result *result, void *data, GError **error);
    void *data;
};

/* Sets *version, if it is NULL, to the one that the target names. Errors are those of pool_run. */
bool runner_run(const struct runner_spec *spec, char **version, GError **error);
