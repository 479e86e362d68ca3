/* The process that watches a traced world's system calls, and what its judges share. */
#pragma once

#include <netinet/in.h>

#include "harness/world/linux/traced/tracee.h"
#include "harness/world/linux/traced/view.h"

enum {
    VAULT_SLOTS = (VAULT_END - VAULT_START) / VAULT_SLOT_BYTES
};

struct tracer {
    const struct view *view;
    pid_t body;
    in_addr_t address; /* the world's own, on the host's loopback interface */
    /* The rest is tracer_run's. */
    GHashTable *tracees; /* by id */
    bool slots_taken[VAULT_SLOTS];
};

/* Begins to trace the body, which must not have loaded its filter yet. */
bool tracer_attach(const struct tracer *tracer, GError **error);

/* Serves the world until the body dies, then kills every other process, and waits for that. */
void tracer_run(struct tracer *tracer);

/* For the judge of a listener's answers, which are seccomp_notif_resp at that argument. */
long tracer_judge_answer(struct tracee *tracee, size_t argument);
