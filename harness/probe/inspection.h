/* Guarantees tried on one sandbox, spread over worlds. */
#pragma once

#include "harness/probe/tryout.h"
#include "harness/world/program.h"
#include "matrix/results/result.h"

struct inspection {
    struct candidate candidate;
    const GPtrArray *guarantees;
    GBytes *probe_program;
    struct world_spec world;
    size_t workers;
    /* Both from suite_gather_needs. */
    const char *path;
    GPtrArray *absent_tools;

    /* Takes the result. */
    bool (*judged)(result *result, void *data, GError **error);
    /* Gets the first line that the sandbox prints when asked for its version, if it can be. */
    void (*identified)(const char *version, void *data);
    void *data;
};

/*
 * Adds the sandbox's helpers and the guarantees' tools to what a world must show. A missing helper
 * is an error; a missing tool is noted in absent_tools, which the caller provides.
 */
bool inspection_gather_needs(struct inspection *inspection, program_needs *needs, GError **error);

bool inspection_run(const struct inspection *inspection, GError **error);
