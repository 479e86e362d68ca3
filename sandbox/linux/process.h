/* The launcher's side of a launch, shared by the Linux backends. */
#pragma once

#include "sandbox/backend.h"
#include "sandbox/linux/launch.h"

enum isolation {
    ISOLATION_MOUNTS, /* namespaces and mounts, with placeholders */
    ISOLATION_MOUNTS_AND_BROKER,
    ISOLATION_BROKER, /* no namespace: Landlock and seccomp stand behind the broker */
};

/*
 * Creates the process that leads to launch_supervise, and gives it the control socket. Called with
 * all signals blocked. Returns its pid, or -1.
 */
typedef pid_t process_starter(const struct plan *plan, const struct launch *launch, int control,
                              void *context, GError **error);

/* Calls start, and waits until the command runs. */
struct sandbox_process *process_launch(struct plan *plan, const struct sandbox_request *request,
                                       enum isolation isolation, process_starter *start,
                                       void *context, GError **error);

/* Appends what Landlock and seccomp would add on this host. */
void process_describe(const struct plan *plan, enum isolation isolation, GString *text);
