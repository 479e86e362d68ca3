/* What a backend provides. Only sandbox/ itself includes this. */
#pragma once

#include "sandbox/plan.h"
#include "sandbox/sandbox.h"

struct sandbox_backend {
    const char *name;
    /* Pure. Fails, naming the part, rather than enforce less than the plan asks. NULL takes all. */
    bool (*accepts)(const struct plan *plan, GError **error);
    /* Appends the means by which it would enforce the plan on this host. */
    void (*describe)(const struct plan *plan, GString *text);
    /* Adds a sentence for each thing that it would do better on a newer host. */
    void (*list_limits)(GPtrArray *limits);
    /* Starts the command under an accepted plan. The request's cwd is a real path. */
    struct sandbox_process *(*spawn)(struct plan *plan, const struct sandbox_request *request,
                                     GError **error);
    /* Pure. What it would leave unprotected of an accepted plan, or NULL. NULL leaves nothing. */
    const char *(*omission)(const struct plan *plan);
    const char *elsewhere; /* where it runs, for a host on which it has no spawn */
};

extern const struct sandbox_backend NATIVE_BACKEND, BWRAP_BACKEND, LANDLOCK_BACKEND;
extern const struct sandbox_backend SEATBELT_BACKEND, RESTRICTED_TOKEN_BACKEND;

/* The platform's way to start a command with no sandbox. */
struct sandbox_process *spawn_unconfined(const struct sandbox_request *request, GError **error);
