/* One run of one guarantee's probe on a fresh arena: in the candidate's sandbox, or in none. */
#pragma once

#include "harness/probe/arena.h"

/* The sandbox under test. */
struct candidate {
    const json_t *description;
    const char *program; /* its real path */
    const char *backend; /* NULL unless it is ours */
    enum probe_mode mode;
};

enum tryout_end {
    TRYOUT_BROKEN,    /* our set-up failed, or the launcher hung */
    TRYOUT_FOREIGN,   /* this platform's probe program lacks one of the steps */
    TRYOUT_REFUSED,   /* the launcher reported a failure, and the probe never started */
    TRYOUT_VANISHED,  /* it reported success, crashed or timed out, and the probe never started */
    TRYOUT_CUT_SHORT, /* the probe started, but did not get through its steps */
    TRYOUT_COMPLETE,
};

typedef struct tryout {
    enum tryout_end end;
    bool unstaged;     /* it broke before anything was launched, as when a prop cannot be made */
    char *detail;      /* the cause of that end, or the steps that failed; never NULL */
    char *command;     /* as a shell would be given it; NULL if none was started */
    GPtrArray *seen;   /* witnesses that held */
    GPtrArray *missed; /* and those that did not */
    char *unmet_premise, *unmet_refusal; /* the first of a block's that did not hold, or NULL */
} tryout;

enum confinement {
    IN_SANDBOX,
    UNCONFINED,
};

tryout *tryout_run(const struct venue *venue, const struct candidate *candidate,
                   const struct guarantee *guarantee, enum confinement confinement, size_t serial);

/* Broken, with nothing heard. */
tryout *tryout_new(void);
void tryout_free(tryout *tryout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tryout, tryout_free)
