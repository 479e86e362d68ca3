/* An agent's cells as a kind of case for the runner. */
#pragma once

#include "harness/agent/session.h"
#include "harness/runner.h"

/* Its cases are struct cell, and its context is a struct session_spec. */
extern const struct case_kind cell_kind;

/* How long one try of a cell can take, with every control before it. */
unsigned worker_patience_s(const target *target);

/* For a runner_spec, whose context is a struct session_spec. */
struct case_place worker_place(const void *cell, const void *context);
