/*
 * The process that watches a traced world's system calls, and what its judges share.
 *
 *     permatrix ─> keeper: the tracer ─> body: the worker ─> target ─> commands
 *                                        └──────── Landlock and seccomp ────────┘
 *
 * Landlock decides which files can be read and written. It does not cover metadata or network
 * addresses, and before Linux 7.1 not Unix sockets either. A seccomp listener could judge those
 * calls, but a process can be under only one, and the engine needs it. So the world's filter stops
 * such calls for `ptrace`, which Docker's default profile and Ubuntu both allow.
 *
 *   Hazard                         Answer
 *   ----------------------------   ----------------------------------------------------------------
 *   Another thread changes an      The kernel gets a copy in the *vault*, a read-only mapping that
 *    address after it was judged   only the tracer can fill. The filter refuses to unmap or
 *                                  unprotect it
 *   A link or a descriptor is      The tracer takes hold of the file, judges that, and changes it
 *    swapped under chmod           itself
 *   A link is swapped under        Landlock refuses it. Before Linux 7.1, the call gets a hard link
 *    connect                       to the judged socket, in a folder that the world cannot change
 *   A service of the host          Every local address becomes the world's own, a random one in
 *    listens on loopback           127.64.0.0/10. A port that the host has on all addresses is
 *                                  refused
 *   Abstract socket names are      Each gets the world's prefix
 *    shared
 *   A listener in the world        Threads under a listener are stopped at the entry of every call.
 *    passes a call on, which       While one is in a change of metadata, no listener may pass
 *    skips the tracer's stop       anything on
 *   The user's terminals lie in    That folder stays closed. A thread that holds a master is handed
 *    /dev/pts beside the world's   the other side by the tracer
 *   Root owns the host's files     No process keeps a capability, and the files in /etc that others
 *                                  cannot read are closed
 *   The target attacks the         Each is in a Landlock domain above the target's, and signals to
 *    worker or the tracer          either are refused
 *   The tracer dies                The kernel kills every process that it traced
 *   A newer kernel adds a call     Calls from number 451 on fail with ENOSYS
 *   The host restricts ptrace or   Before it runs anything, the body checks that a path is
 *    /proc in some other way       translated and that a chmod outside is refused
 */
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
