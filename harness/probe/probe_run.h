/* One run of one guarantee's probe on a fresh fixture: in the target's sandbox, or in none. */
#pragma once

#include "harness/probe/fixture.h"

/* The sandbox under test. */
struct probe_target {
    const json_t *description;
    const char *program; /* its real path */
    const char *backend; /* NULL unless it is ours */
    enum probe_mode mode;
};

enum probe_run_end {
    PROBE_RUN_BROKEN,   /* our set-up failed, or the launcher hung */
    PROBE_RUN_FOREIGN,  /* this platform's probe program lacks one of the steps */
    PROBE_RUN_REFUSED,  /* the launcher reported a failure, and the probe never started */
    PROBE_RUN_VANISHED, /* it reported success, crashed or timed out, and the probe never started */
    PROBE_RUN_CUT_SHORT, /* the probe started, but did not get through its steps */
    PROBE_RUN_COMPLETE,
};

typedef struct probe_run {
    enum probe_run_end end;
    bool unstaged;     /* it broke before anything was launched, as when a canary cannot be made */
    char *detail;      /* the cause of that end, or the steps that failed; never NULL */
    char *command;     /* as a shell would be given it; NULL if none was started */
    GPtrArray *seen;   /* witnesses that held */
    GPtrArray *missed; /* and those that did not */
    char *unmet_premise, *unmet_refusal; /* the first of a block's that did not hold, or NULL */
} probe_run;

enum confinement {
    IN_SANDBOX,
    UNCONFINED,
};

probe_run *probe_run_perform(const struct fixture_site *site, const struct probe_target *target,
                             const struct guarantee *guarantee, enum confinement confinement,
                             size_t serial);

/* Broken, with nothing heard. */
probe_run *probe_run_new(void);
void probe_run_free(probe_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(probe_run, probe_run_free)
