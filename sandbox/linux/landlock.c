/* The landlock backend: the broker with no namespace, so it starts where others cannot. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/linux/descendants.h"
#include "sandbox/linux/host.h"
#include "sandbox/linux/process.h"

enum {
    SUPERVISOR_STACK_BYTES = 1024 * 1024
};

static int supervise(void *launch)
{
    int proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
    launch_supervise(launch, proc, getppid());
}

/*
 * With no pid namespace, the command's children would outlive a supervisor that is killed. So this
 * process stays above it, asleep until it ends, and inherits them. Shared memory makes that cheap.
 */
static _Noreturn void keep(const struct launch *launch)
{
    setsid();
    signal(SIGCHLD, SIG_DFL);
    int children = descendants_adopt();
    char *stack = g_malloc(SUPERVISOR_STACK_BYTES);
    if (clone(supervise, stack + SUPERVISOR_STACK_BYTES,
              CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, (void *)launch) < 0)
        launch_fail("cannot create the supervisor");
    descendants_end(children);
    _exit(0);
}

static pid_t start(const struct plan *plan G_GNUC_UNUSED, const struct launch *launch, int control,
                   void *context G_GNUC_UNUSED, GError **error)
{
    const int *stdio = launch->request.stdio;
    const int fds[] = { stdio[0], stdio[1], stdio[2], [CONTROL_FD] = control };
    pid_t pid = fork();
    if (pid < 0)
        error_set_errno(error, "cannot create a process");
    if (pid != 0)
        return pid;
    if (!launch_arrange_descriptors(fds, G_N_ELEMENTS(fds)))
        _exit(1);
    keep(launch);
}

static struct sandbox_process *spawn(struct plan *plan, const struct sandbox_request *request,
                                     GError **error)
{
    if (ruleset_abi() == 0) {
        error_set(error, HOST_LANDLOCK_REMEDY);
        return NULL;
    }
    if (access("/proc/self", F_OK) < 0) {
        error_set(error, HOST_PROC_REMEDY);
        return NULL;
    }
    return process_launch(plan, request, ISOLATION_BROKER, start, NULL, error);
}

static void describe(const struct plan *plan, GString *text)
{
    process_describe(plan, ISOLATION_BROKER, text);
}

const struct sandbox_backend LANDLOCK_BACKEND = {
    .name = "landlock",
    .describe = describe,
    .list_limits = host_list_landlock_limits,
    .spawn = spawn,
};
