/* Signals, where there is no pid namespace and Landlock is too old to keep them in the sandbox. */
#include <unistd.h>

#include "sandbox/linux/broker/request.h"

/* The broker adopts orphans, so every process of the command has it for an ancestor. */
static bool is_inside(const struct procfs *procfs, long process)
{
    while (process > 1 && !procfs->is_foreign) {
        process = procfs_read_field(procfs, "PPid", "%ld/status", process);
        if (process == getpid())
            return true;
    }
    return false;
}

/* The number is in a register, so the call can be passed on. A group stays in its leader's session.
 */
int serve_signal(struct request *request)
{
    const struct procfs *procfs = &request->broker->procfs;
    long process = labs((long)(pid_t)request->call.values[0]);
    if (process == 0 || is_inside(procfs, process))
        return ANSWER_PASS_ON;
    return procfs_read_field(procfs, "PPid", "%ld/status", process) < 0 ? ESRCH : EPERM;
}
