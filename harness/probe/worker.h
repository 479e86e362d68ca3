/* A sandbox's guarantees as a kind of case for the runner. */
#pragma once

#include "harness/probe/probe_run.h"
#include "harness/runner.h"

struct probe_plan {
    struct probe_target target;
    GBytes *probe_program;
    const struct world_spec *world;
    const char *path;        /* a value for PATH */
    GPtrArray *absent_tools; /* those that guarantees need and the host lacks */
    char prefix[32];         /* as in struct fixture_site */
};

/* Its cases are struct guarantee, and its context is a struct probe_plan. */
extern const struct case_kind guarantee_kind;
