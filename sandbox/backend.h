/*
 * What a backend provides. Only sandbox/ itself includes this.
 *
 * Planning is the same for all (plan.h); a backend carries a plan out. `spawn` returns NULL with
 * nothing run if it cannot confine, and that is never a denial. Keep `describe` free of system
 * calls, so that it can be tested on any host. A new system also provides spawn_unconfined and the
 * sandbox_process functions of sandbox.h.
 *
 *   What it starts must                                                            Shown by
 *   ----------------------------------------------------------------------------   ----------------
 *   Have the access of the deepest rule at or above each path, by whatever route   out.* git.*
 *                                                                                  carve.* deny.*
 *   Be unable to make a restricted path that is missing, or to move a pinned one   meta.*
 *   Reach no network, all of it, or only the proxy's ports                         net.* px.*
 *   Hold the three standard streams and no other descriptor                        fd.*
 *   Reach no outside process, and end with all its children when it exits or the   proc.* ipc.*
 *    caller does
 *   Run confined or not at all on a host that lacks something                      host.*
 *   Do ordinary work, give a shell's exit codes, and leave nothing behind          ok.*
 *
 * The command also gets a session of its own and no capabilities, and signals are passed on to it.
 */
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
