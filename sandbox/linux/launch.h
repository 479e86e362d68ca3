/*
 * The child's side of a launch, shared by the Linux backends. Half-confined code cannot recover, so
 * every failure here reports the step to the launcher and exits.
 *
 *     launcher <-- control socket --> supervisor --> command
 *
 * The supervisor is pid 1 where there is a pid namespace. It passes signals on, reaps orphans, and
 * ends them all when the command exits or the control socket closes. It stays outside the command's
 * Landlock domain and is not dumpable, so the command cannot reach it. Except under bubblewrap it
 * is also the broker.
 */
#pragma once

#include <limits.h>
#include <sys/resource.h>

#include "sandbox/linux/denials.h"
#include "sandbox/linux/ruleset.h"
#include "sandbox/plan.h"
#include "sandbox/sandbox.h"

enum {
    CONTROL_FD = 3
};

/* From the launcher come only signal numbers. To it: FAILED; or STARTED, with the listeners, and
 * then ENDED or FAILED. */
struct report {
    enum {
        REPORT_FAILED,
        REPORT_STARTED,
        REPORT_ENDED
    } kind;
    int value; /* errno, nothing, or the wait status */
    bool traffic_failed;
    char message[PATH_MAX + 256];
};

struct launch {
    struct sandbox_request request;
    struct ruleset ruleset;
    struct rlimit open_files;
    unsigned filter_groups;
    const char *const *placeholders; /* without a broker: the command ends if one of these goes */
    /* With a broker: */
    const struct plan *plan;
    struct denials *denials;
};

/* Reports the step and, unless it is 0, errno. */
_Noreturn void launch_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Opens a path that the plan found free of symlinks, and fails if somebody has planted one since.
 */
int launch_open_real(const char *path, int flags);

/* Makes fds[i] descriptor i, and closes all others. */
bool launch_arrange_descriptors(const int *fds, int count);

/*
 * Becomes the supervisor. Needs stdio and the control socket in place, and all signals blocked.
 * `proc` and `keeper` are for the broker, as in struct broker_orders.
 */
_Noreturn void launch_supervise(const struct launch *launch, int proc, pid_t keeper);

/* A session, a terminal if asked for, and default signals. Sets errno on failure. */
bool launch_enter_session(const struct sandbox_request *request);

/* Executes the command with `environ`, or exits with 126 or 127. */
_Noreturn void launch_execute(const struct launch *launch);
