/*
 * Starting a command under a profile. The caller must be single-threaded, must not ignore SIGCHLD,
 * and must not reap these children itself. It may start any number, and they may overlap.
 */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "sandbox/profile.h"

struct sandbox_backend;

/*
 * "native", "bwrap", "landlock", "seatbelt", "restricted-token", or "none", which stands for a
 * platform that has no backend and refuses every profile that confines. "auto", or NULL, stands
 * for the strongest of this platform's that can enforce the whole of each profile on this host.
 */
const struct sandbox_backend *sandbox_backend_find(const char *name, GError **error);
const struct sandbox_backend *sandbox_backend_at(size_t index); /* NULL past the last */
const char *sandbox_backend_name(const struct sandbox_backend *backend);
bool sandbox_backend_is_none(const struct sandbox_backend *backend);

/* The backend itself, or the one that "auto" comes to. It finds out by starting empty sandboxes. */
const struct sandbox_backend *sandbox_backend_choose(const struct sandbox_backend *backend,
                                                     const struct profile *profile, GError **error);

/* False for "none", and for another platform's backend, which can only plan here. */
bool sandbox_backend_runs_here(const struct sandbox_backend *backend);

/* What would be enforced, and by what means, as lines for people. Changes nothing. */
char *sandbox_describe(const struct sandbox_backend *backend, const struct profile *profile,
                       GError **error);

/* A copy of envp with the profile's markers. sandbox_spawn does this itself. */
GStrv sandbox_environment(const struct profile *profile, const char *const *envp);

/*
 * The bwrap backend starts this program again inside the sandbox, as "sandbox SANDBOX_INNER_FLAG".
 * The program must answer by calling sandbox_run_inner.
 */
#define SANDBOX_INNER_FLAG "--inner-stage"
_Noreturn void sandbox_run_inner(void);

enum {
    SANDBOX_MAX_PROXY_PORTS = 4
};

#define SANDBOX_HTTP_PORT 3128
#define SANDBOX_SOCKS_PORT 8081

struct sandbox_request {
    const char *const
        *argv; /* argv[0] is looked up on the PATH of envp; if it is NULL, nothing runs */
    const char *const *envp; /* the whole environment; the sandbox's markers are added to it */
    const char *cwd;
    int stdio[3];              /* borrowed. No other descriptor reaches the command */
    bool controlling_terminal; /* stdio[0] is a pty made for this command alone */
    /* With NETWORK_PROXY: the ports of the command's own 127.0.0.1 to listen on, then zeros. */
    uint16_t proxy_ports[SANDBOX_MAX_PROXY_PORTS];
    /*
     * Signals that the caller will pass on to a confined command, or NULL. They are blocked only
     * once the plan is made, so they can still end a long search, and stay so if the command
     * starts.
     */
    const sigset_t *forwarded_signals;
};

struct sandbox_process;

/*
 * Starts the command in a session of its own: confined, or plainly if the profile is NULL or does
 * not confine. NULL means that the sandbox could not start and nothing has run, which is never a
 * denial. A program that is missing or not executable is an exit code of 127 or 126, as in a shell.
 * A confined command and all its children end when it exits, and when the caller does.
 */
struct sandbox_process *sandbox_spawn(const struct sandbox_backend *backend,
                                      const struct profile *profile,
                                      const struct sandbox_request *request, GError **error);

/* Becomes readable once the command has ended. Borrowed. */
int sandbox_process_fd(const struct sandbox_process *process);

/*
 * Hands over the listening socket for proxy_ports[index]. Whoever accepts on it is the command's
 * whole network; once it is closed, connections are refused.
 */
int sandbox_process_take_listener(struct sandbox_process *process, size_t index);

/* Sends a signal to the command's process group. */
void sandbox_process_signal(struct sandbox_process *process, int signal_number);

/* Kills the command and its children; of an unconfined one, those in its process group. */
void sandbox_process_kill(struct sandbox_process *process);

/*
 * What the sandbox has denied so far, each as "OPERATION OBJECT: REASON" and safe to print. NULL if
 * there is no sandbox, or one that cannot tell.
 */
GStrv sandbox_process_denials(const struct sandbox_process *process);
#define SANDBOX_DENIAL_PREFIX "Sandbox denied: "

struct sandbox_exit {
    int code;   /* 128 + signal if a signal ended it */
    int signal; /* 0 if it exited */
    /* Where denials are unknown: it failed, and had tried an address that led nowhere. */
    bool traffic_failed;
    const char *cause; /* why the sandbox itself had to kill it, or NULL. The process owns this */
};

/* Reaps the command and removes its placeholders. Brief once the descriptor is readable. */
struct sandbox_exit sandbox_process_wait(struct sandbox_process *process);

/* Kills and waits first, unless the process has been waited for. */
void sandbox_process_free(struct sandbox_process *process);
typedef struct sandbox_process sandbox_process;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sandbox_process, sandbox_process_free)
