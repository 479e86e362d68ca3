/* The native backend: one clone, mounts made in place, then Landlock, seccomp and the broker. */
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/linux/host.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/linux/process.h"

static void write_setting(const char *path, const char *text)
{
    auto_fd fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || !fd_write_all(fd, text, strlen(text)))
        launch_fail("cannot write %s", path);
}

static void map_to_itself(const char *path, unsigned id)
{
    char line[32];
    snprintf(line, sizeof line, "%u %u 1", id, id);
    write_setting(path, line);
}

/* The slowest step, so it is not part of the clone, for which the launcher would wait. */
static void leave_network(void)
{
    if (unshare(CLONE_NEWNET) < 0)
        launch_fail("cannot create a network namespace");
    struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
    auto_fd fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
        launch_fail("cannot bring up the loopback interface");
}

static pid_t start(const struct plan *plan, const struct launch *launch, int control,
                   void *context G_GNUC_UNUSED, GError **error)
{
    const int *stdio = launch->request.stdio;
    const int fds[] = { stdio[0], stdio[1], stdio[2], [CONTROL_FD] = control };
    uid_t uid = geteuid();
    gid_t gid = getegid();

    unsigned long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | SIGCHLD;
    pid_t pid = (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, 0);
    if (pid < 0)
        error_set_errno(error, "cannot create namespaces");
    if (pid != 0)
        return pid;

    if (!launch_arrange_descriptors(fds, G_N_ELEMENTS(fds)))
        _exit(1);
    write_setting("/proc/self/setgroups", "deny");
    map_to_itself("/proc/self/uid_map", uid);
    map_to_itself("/proc/self/gid_map", gid);
    if (plan->network != NETWORK_ON)
        leave_network();
    launch_supervise(launch, mounts_build(plan, launch->request.cwd), 0);
}

static struct sandbox_process *spawn(struct plan *plan, const struct sandbox_request *request,
                                     GError **error)
{
    if (ruleset_abi() == 0) {
        error_set(error, HOST_LANDLOCK_REMEDY);
        return NULL;
    }
    struct sandbox_process *process =
        process_launch(plan, request, ISOLATION_MOUNTS_AND_BROKER, start, NULL, error);
    if (!process && error)
        host_explain_namespaces(*error);
    return process;
}

static void describe(const struct plan *plan, GString *text)
{
    g_string_append_printf(text, "private  users, mounts, processes, IPC, %s/dev, /proc\n",
                           plan->network == NETWORK_ON ? "" : "network, ");
    process_describe(plan, ISOLATION_MOUNTS_AND_BROKER, text);
}

const struct sandbox_backend NATIVE_BACKEND = {
    .name = "native",
    .describe = describe,
    .list_limits = host_list_namespace_limits,
    .spawn = spawn,
};
