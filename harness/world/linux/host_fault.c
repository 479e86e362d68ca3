#include "harness/world/linux/host_fault.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

enum {
    OWN_MOUNTS = CLONE_NEWUSER | CLONE_NEWNS,
    LANDLOCK_ASK_VERSION = 1,
};

/* A system call that fails. With a mask, only when that argument has the value under the mask. */
struct refusal {
    int call, code;
    unsigned argument;
    unsigned long mask, value;
};

/* What the fault makes impossible: to create the namespaces, or else the operation in them. */
struct proof {
    unsigned long namespaces;
    bool (*works)(void);
};

struct fault {
    const char *name;
    struct proof proof;
    const char *zero_limit;         /* a file of /proc/sys/user */
    bool (*cover)(void);            /* mounts something over the host's files; sets errno */
    const struct refusal *refusals; /* up to one with no code */
};

static bool can_bind(void)
{
    return mount("/tmp", "/tmp", NULL, MS_BIND | MS_REC, NULL) == 0;
}

static bool can_open_tree(void)
{
    return syscall(SYS_open_tree, AT_FDCWD, "/tmp", 0) >= 0;
}

static bool can_make_read_only(void)
{
    struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };
    return syscall(SYS_mount_setattr, AT_FDCWD, "/", 0, &read_only, sizeof read_only) == 0 ||
           mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, NULL) == 0;
}

static bool can_mount_proc(void)
{
    return mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

static bool has_proc(void)
{
    return access("/proc/self", F_OK) == 0;
}

static bool has_bubblewrap(void)
{
    g_autofree char *found = g_find_program_in_path("bwrap");
    return found != NULL;
}

static bool has_landlock(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_ASK_VERSION) > 0;
}

/* A kernel that is willing gets as far as the bad argument. */
static bool can_enter_landlock(void)
{
    return syscall(SYS_landlock_restrict_self, -1, 0) < 0 && errno == EBADF;
}

static bool can_filter(void)
{
    return (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0 && errno == EFAULT) ||
           (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) < 0 && errno == EFAULT);
}

/* As container engines do. The kernel then refuses a new /proc, which would uncover that part. */
static bool mask_part_of_proc(void)
{
    return mount("/proc/sys", "/proc/sys", NULL, MS_BIND, NULL) == 0;
}

static bool hide_proc(void)
{
    return mount("tmpfs", "/proc", "tmpfs", MS_RDONLY, NULL) == 0;
}

static bool hide_bubblewrap(void)
{
    g_autofree char *found = g_find_program_in_path("bwrap");
    return !found || (mount("/dev/null", found, NULL, MS_BIND, NULL) == 0 && hide_bubblewrap());
}

#define REFUSE(name, errno_value)                                                                  \
    {                                                                                              \
        .call = SYS_##name, .code = (errno_value)                                                  \
    }
#define REFUSE_FLAG(name, errno_value, index, flag)                                                \
    {                                                                                              \
        SYS_##name, errno_value, index, flag, flag                                                 \
    }
#define REFUSE_NEW_MOUNT_CALLS(errno_value)                                                        \
    REFUSE(open_tree, errno_value), REFUSE(move_mount, errno_value), REFUSE(fsopen, errno_value),  \
        REFUSE(fsmount, errno_value), REFUSE(mount_setattr, errno_value)
#define REFUSALS(...) .refusals = ((const struct refusal[]){ __VA_ARGS__, { 0 } })

static const struct fault faults[] = {
    { "no-user-namespaces", { CLONE_NEWUSER, NULL }, .zero_limit = "max_user_namespaces" },
    { "no-pid-namespaces",
      { CLONE_NEWUSER | CLONE_NEWPID, NULL },
      .zero_limit = "max_pid_namespaces" },
    { "no-network-namespaces",
      { CLONE_NEWUSER | CLONE_NEWNET, NULL },
      .zero_limit = "max_net_namespaces" },
    /* A filter cannot see clone3's flags, so container engines make callers fall back on clone. */
    { "container",
      { CLONE_NEWUSER, NULL },
      REFUSALS(REFUSE_FLAG(clone, EPERM, 0, CLONE_NEWUSER), REFUSE(clone3, ENOSYS),
               REFUSE(unshare, EPERM), REFUSE(setns, EPERM)) },
    { "powerless-namespaces",
      { OWN_MOUNTS, can_bind },
      REFUSALS(REFUSE(mount, EACCES), REFUSE(pivot_root, EACCES), REFUSE_NEW_MOUNT_CALLS(EACCES)) },
    { "masked-proc", { OWN_MOUNTS | CLONE_NEWPID, can_mount_proc }, .cover = mask_part_of_proc },
    { "no-proc", { 0, has_proc }, .cover = hide_proc },
    { "failing-bind",
      { OWN_MOUNTS, can_bind },
      REFUSALS(REFUSE_FLAG(mount, ENOENT, 3, MS_BIND), REFUSE(move_mount, ENOENT)) },
    { "failing-remount",
      { OWN_MOUNTS, can_make_read_only },
      REFUSALS(REFUSE_FLAG(mount, EPERM, 3, MS_REMOUNT), REFUSE(mount_setattr, EPERM)) },
    { "old-mount-calls", { 0, can_open_tree }, REFUSALS(REFUSE_NEW_MOUNT_CALLS(ENOSYS)) },
    { "no-bubblewrap", { 0, has_bubblewrap }, .cover = hide_bubblewrap },
    { "no-landlock",
      { 0, has_landlock },
      REFUSALS(REFUSE(landlock_create_ruleset, ENOSYS), REFUSE(landlock_add_rule, ENOSYS),
               REFUSE(landlock_restrict_self, ENOSYS)) },
    { "failing-landlock",
      { CLONE_NEWUSER, can_enter_landlock },
      REFUSALS(REFUSE(landlock_restrict_self, E2BIG)) },
    { "no-seccomp",
      { 0, can_filter },
      REFUSALS(REFUSE(seccomp, EINVAL), { SYS_prctl, EINVAL, 0, G_MAXUINT32, PR_SET_SECCOMP }) },
};

static const struct fault *find_fault(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        if (strcmp(faults[i].name, name) == 0)
            return &faults[i];
    }
    errno = EINVAL;
    error_set(error, "there is no fault '%s'", name);
    return NULL;
}

bool host_fault_is_in_force(const char *name)
{
    const struct fault *fault = find_fault(name, NULL);
    if (!fault)
        return false;
    pid_t pid = (pid_t)syscall(SYS_clone, fault->proof.namespaces | SIGCHLD, 0, 0, 0, 0);
    if (pid == 0)
        _exit(!fault->proof.works || fault->proof.works() ? 0 : 1);
    if (pid < 0)
        return errno == EPERM || errno == ENOSPC;
    int status = 0;
    return waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

static bool arrange(const struct fault *fault, scmp_filter_ctx filter, GError **error)
{
    g_autofree char *limit = g_strconcat("/proc/sys/user/", fault->zero_limit, NULL);
    if (fault->zero_limit && !file_write(limit, "0", 0, error))
        return false;
    if (fault->cover && (unshare(CLONE_NEWNS) != 0 || !fault->cover()))
        return error_set_errno(error, "cannot mount");
    for (const struct refusal *each = fault->refusals; each && each->code; each++) {
        errno = -seccomp_rule_add(
            filter, SCMP_ACT_ERRNO(each->code), each->call, each->mask != 0,
            SCMP_CMP(each->argument, SCMP_CMP_MASKED_EQ, each->mask, each->value));
        if (errno)
            return error_set_errno(error, "cannot refuse system call %d", each->call);
    }
    return true;
}

/* One filter serves all the faults, since one of them refuses any further filter. */
static bool arrange_all(const char *const *names, scmp_filter_ctx filter, GError **error)
{
    bool refuses = false;
    for (; *names; names++) {
        const struct fault *fault = find_fault(*names, error);
        if (!fault || !arrange(fault, filter, error))
            return false;
        refuses |= fault->refusals != NULL;
    }
    errno = refuses ? -seccomp_load(filter) : 0;
    return errno == 0 || error_set_errno(error, "cannot filter system calls");
}

bool host_fault_impose(const char *const *names, GError **error)
{
    if (!names || !*names)
        return true;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool arranged = arrange_all(names, filter, error);
    seccomp_release(filter);
    for (; arranged && *names; names++) {
        if (!host_fault_is_in_force(*names)) {
            errno = ENOTSUP;
            return error_set(error, "what '%s' should break still works", *names);
        }
    }
    return arranged;
}

bool host_fault_enter_user_namespace(GError **error)
{
    g_autofree char *uid_map = g_strdup_printf("%u %u 1", geteuid(), geteuid());
    g_autofree char *gid_map = g_strdup_printf("%u %u 1", getegid(), getegid());
    if (prctl(PR_SET_DUMPABLE, 1) != 0 || unshare(CLONE_NEWUSER) != 0)
        return error_set_errno(error, "cannot create a user namespace");
    return file_write("/proc/self/uid_map", uid_map, 0, error) &&
           file_write("/proc/self/gid_map", gid_map, 0, error) &&
           (prctl(PR_SET_DUMPABLE, 0) == 0 || error_set_errno(error, "cannot become undumpable"));
}
