/* The native backend: one clone, mounts made in place, then Landlock and seccomp. */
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
#include "sandbox/linux/watcher.h"

enum {
    CHANGES_FD = CONTROL_FD + 1
};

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
    int changes = plan->survey->changes;
    const int fds[] = { stdio[0], stdio[1],
                        stdio[2], [CONTROL_FD] = control, [CHANGES_FD] = changes };
    uid_t uid = geteuid();
    gid_t gid = getegid();

    unsigned long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | SIGCHLD;
    pid_t pid = (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, 0);
    if (pid < 0)
        error_set_errno(error, "cannot create namespaces");
    if (pid != 0)
        return pid;

    if (!launch_arrange_descriptors(fds, changes < 0 ? CHANGES_FD : CHANGES_FD + 1))
        _exit(1);
    write_setting("/proc/self/setgroups", "deny");
    map_to_itself("/proc/self/uid_map", uid);
    map_to_itself("/proc/self/gid_map", gid);
    if (plan->network != NETWORK_ON)
        leave_network();
    launch_await_go_ahead();
    int blank = mounts_build(plan, launch->request.cwd);
    if (!plan->expects_changes)
        launch_supervise(launch, NULL);
    launch_supervise(launch, watcher_new(plan, changes < 0 ? -1 : CHANGES_FD, blank));
}

static struct sandbox_process *spawn(struct plan *plan, const struct sandbox_request *request,
                                     GError **error)
{
    if (ruleset_abi() == 0) {
        error_set(error, HOST_LANDLOCK_REMEDY ". --backend bwrap runs without it, but then cannot "
                                              "keep a command from writing to outside FIFOs");
        return NULL;
    }
    struct sandbox_process *process =
        process_launch(plan, request, ISOLATION_NAMESPACES, start, NULL, error);
    if (!process && error)
        host_explain_namespaces(*error);
    return process;
}

static void describe(const struct plan *plan, GString *text)
{
    g_string_append_printf(text, "private  users, mounts, processes, IPC, %s/dev, /proc\n",
                           plan->network == NETWORK_ON ? "" : "network, ");
    if (plan->expects_changes)
        g_string_append(text, "watches  for restricted files that are replaced or made later\n");
    process_describe(plan, ISOLATION_NAMESPACES, text);
}

const struct sandbox_backend NATIVE_BACKEND = {
    .name = "native",
    .describe = describe,
    .list_limits = host_list_namespace_limits,
    .spawn = spawn,
    .survey_extent = SURVEY_AND_WATCH,
};
