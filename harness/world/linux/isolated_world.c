/*
 * An isolated world is two nested sets of namespaces. The keeper, in the outer set, lays out the
 * files with the caller's rights and, under root, then gives those rights up. The body runs in the
 * inner set, where the kernel locks the keeper's mounts, so that nothing there can undo them.
 */
#include "harness/world/platform.h"

#include <grp.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "harness/world/linux/host_view.h"
#include "harness/world/linux/mounts.h"
#include "harness/world/linux/network.h"

enum {
    NOBODY = 65534,
    MAX_PROCESSES = 4096,
    MAP_MAX_BYTES = 16384,
};

static pid_t fork_into(unsigned long namespaces)
{
    return (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0);
}

static bool write_proc(pid_t pid, const char *name, const char *text, GError **error)
{
    g_autofree char *path =
        pid ? g_strdup_printf("/proc/%d/%s", pid, name) : g_strdup_printf("/proc/self/%s", name);
    return file_write(path, text, 0, error);
}

static bool map_own_ids(uid_t inner_uid, gid_t inner_gid, uid_t uid, gid_t gid, GError **error)
{
    g_autofree char *uid_map = g_strdup_printf("%u %u 1", inner_uid, uid);
    g_autofree char *gid_map = g_strdup_printf("%u %u 1", inner_gid, gid);
    return write_proc(0, "setgroups", "deny", error) && write_proc(0, "uid_map", uid_map, error) &&
           write_proc(0, "gid_map", gid_map, error);
}

/* A map of all our ids onto themselves; NULL unless NOBODY is among them. */
static char *identity_map(const char *own_map_path)
{
    g_autoptr(GString) own = file_read_bounded(own_map_path, MAP_MAX_BYTES, NULL);
    g_autoptr(GString) map = g_string_new(NULL);
    bool has_nobody = false;
    for (char *next = own ? own->str : ""; next[strspn(next, " \n")];) {
        guint64 first = g_ascii_strtoull(next, &next, 10);
        g_ascii_strtoull(next, &next, 10);
        guint64 count = g_ascii_strtoull(next, &next, 10);
        g_string_append_printf(map, "%u %u %u\n", (guint)first, (guint)first, (guint)count);
        has_nobody |= first <= NOBODY && NOBODY < first + count;
    }
    return has_nobody ? g_strdup(map->str) : NULL;
}

static bool enter_inner(uid_t uid, gid_t gid, GError **error)
{
    if (!mounts_add_proc("/proc", error))
        return false;
    if (!map_own_ids(HOST_VIEW_UID, HOST_VIEW_UID, uid, gid, error) || !network_raise(error))
        return false;
    /* Real root may write this and the host's disks without any capability. */
    if (access("/proc/sys/kernel/core_pattern", W_OK) == 0)
        return error_set(
            error, "it would run as the host's root, and there is no user %d to become", NOBODY);
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    struct rlimit processes;
    getrlimit(RLIMIT_NPROC, &processes);
    processes.rlim_cur = processes.rlim_max = MIN(processes.rlim_max, MAX_PROCESSES);
    setrlimit(RLIMIT_NPROC, &processes);
    /* The target has our uid; this keeps it out of our memory and descriptors. */
    return prctl(PR_SET_DUMPABLE, 0) == 0 || error_set_errno(error, "cannot become undumpable");
}

static bool become_nobody(GError **error)
{
    if (setgroups(0, NULL) != 0 || setresgid(NOBODY, NOBODY, NOBODY) != 0 ||
        setresuid(NOBODY, NOBODY, NOBODY) != 0)
        return error_set_errno(error, "cannot become user %d", NOBODY);
    /* Changing uid gave /proc/self to root, and the body must write its id maps there. */
    return prctl(PR_SET_DUMPABLE, 1) == 0 || error_set_errno(error, "cannot become dumpable");
}

static G_GNUC_NORETURN void keep(struct world_birth *birth, bool leaves_root, uid_t uid, gid_t gid)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *home = g_strdup(g_getenv("HOME"));
    world_detach(birth);
    char go;
    if (leaves_root ? read(birth->channel, &go, 1) != 1
                    : !map_own_ids(uid, gid, uid, gid, &error)) {
        if (error)
            world_abort(birth, error);
        _exit(1);
    }
    const struct host_view view = { birth->spec, home, leaves_root ? NOBODY : uid,
                                    leaves_root ? NOBODY : gid, leaves_root };
    if (!host_view_enter(&view, &error) || (leaves_root && !become_nobody(&error)))
        world_abort(birth, error);

    /* Set after the change of uid, which clears it; a maker that died sooner has hung up. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (poll(&(struct pollfd){ .fd = birth->channel }, 1, 0) != 0)
        _exit(1);
    pid_t body = fork_into(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET |
                           CLONE_NEWIPC | CLONE_NEWUTS);
    if (body == 0 && enter_inner(view.uid, view.gid, &error))
        world_run_body(birth, HOST_VIEW_SCRATCH);
    if (body < 0)
        error_set_errno(&error, "cannot create nested namespaces");
    if (error)
        world_abort(birth, error);
    close(birth->channel);
    waitpid(body, NULL, 0);
    _exit(0);
}

bool isolated_world_start(struct world_birth *birth, world_handle *handle, GError **error)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    g_autofree char *uid_map = uid == 0 ? identity_map("/proc/self/uid_map") : NULL;
    g_autofree char *gid_map = uid == 0 ? identity_map("/proc/self/gid_map") : NULL;
    bool leaves_root = uid_map && gid_map;

    handle->pid = fork_into(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID);
    if (handle->pid == 0)
        keep(birth, leaves_root, uid, gid);
    if (handle->pid < 0)
        return error_set_errno(error, "cannot create a user namespace");
    return !leaves_root || (write_proc(handle->pid, "uid_map", uid_map, error) &&
                            write_proc(handle->pid, "gid_map", gid_map, error) &&
                            (fd_write_all(handle->channel, "", 1) ||
                             error_set_errno(error, "cannot reach its first process")));
}

void isolated_world_end_processes(void)
{
    /* Anywhere but at the head of our own pid namespace, this would hit the user's processes. */
    g_assert(getpid() == 1);
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
        continue;
}

const char *isolated_world_remedy(void)
{
    return "Namespaces need Linux 5.12, and leave to make them:\n"
           "  on Ubuntu:     sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
           "  in Docker:     --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
           "--security-opt systempaths=unconfined\n"
           "                 and, if the host is Ubuntu, that sysctl on the host as well\n"
           "  elsewhere:     check that the sysctl user.max_user_namespaces is not 0";
}
