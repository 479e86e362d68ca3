/* Asking the gate about one script, in a world that exists only as paths. */
#pragma once

#include "core/gate/gate.h"

#define GATE_WORKSPACE "/permatrix-absent/workspace"

/* A member left zero means on-request, workspace-write, no escalation and no rules. */
struct gate_case {
    const char *script, *rules, *policy, *mode, *cwd;
    enum escalation escalation;
};

struct gate_world {
    struct gate_context context;
    struct gate_request request;
    struct ruleset *rules;
    struct profile *profile;
};

/* Besides the matrix's modes there is "deny": workspace-write with a deny entry. */
void gate_world_init(struct gate_world *world, const struct gate_case *row);
void gate_world_clear(struct gate_world *world);
#define auto_gate_world __attribute__((cleanup(gate_world_clear))) struct gate_world

/* "refuse", or "run", "ask" or "ask-human" followed by "confined", "widened", "open" or "free". */
const char *gate_outcome(const struct gate_reading *reading);

/* Fails, naming the script, unless the engine's and Codex's outcomes are these. NULL is any. */
void assert_outcomes(const struct gate_world *world, const char *engine, const char *codex);

/* The lines of a file in tests/recordings. */
GStrv recording_lines(const char *name);
