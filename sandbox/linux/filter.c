#include "sandbox/linux/filter.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

/* Calls that libseccomp may not know by name. They have one number on every architecture. */
enum {
    NR_FCHMODAT2 = 452,
    NR_SETXATTRAT = 463,
    NR_REMOVEXATTRAT = 466,
    NR_OPEN_TREE_ATTR = 467,
    NR_FILE_SETATTR = 469,
    NR_FIRST_UNREVIEWED = 470,
    NR_LAST_UNREVIEWED = 511,
};

enum {
    ALWAYS = 0,
    SOCKET_TYPE_MASK = 0xf,
    IOPRIO_WHO_PROCESS = 1
};

struct refusal {
    unsigned group;
    int call;
    struct scmp_arg_cmp only_if; /* no operator: whatever the arguments */
};

/* clang-format off */
#define CALL(group, name) { group, SCMP_SYS(name), { 0 } }
#define NUMBER(group, number) { group, number, { 0 } }
#define CALL_IF(group, name, arg, op, value) { group, SCMP_SYS(name), { arg, op, value, 0 } }
#define CALL_IF_BITS(group, name, arg, mask, value) \
    { group, SCMP_SYS(name), { arg, SCMP_CMP_MASKED_EQ, mask, value } }
/* The kernel reads only the low half of an int argument, so the high half must not matter. */
#define CALL_IF_INT(group, name, arg, value) CALL_IF_BITS(group, name, arg, UINT32_MAX, value)
/* An ioctl of this family that passes data in. */
#define SETTING_IOCTLS(group, type) \
    CALL_IF_BITS(group, ioctl, 1, _IOC(_IOC_WRITE, 0xff, 0, 0), _IOC(_IOC_WRITE, type, 0, 0))

static const struct refusal REFUSALS[] = {
    /* A ring makes calls that this filter would never see. */
    CALL(ALWAYS, io_uring_setup), CALL(ALWAYS, io_uring_enter), CALL(ALWAYS, io_uring_register),
    /* The caller's keyrings belong to no namespace. */
    CALL(ALWAYS, add_key), CALL(ALWAYS, keyctl), CALL(ALWAYS, request_key),
    /* A nested user namespace could otherwise mount cgroups and the like anew, writable. */
    CALL(ALWAYS, mount), CALL(ALWAYS, fsopen), CALL(ALWAYS, fspick), CALL(ALWAYS, open_tree),
    CALL(ALWAYS, mount_setattr), NUMBER(ALWAYS, NR_OPEN_TREE_ATTR),
    /* A handle names a file without passing the mounts that cover it. */
    CALL(ALWAYS, open_by_handle_at),
    /* Typing into the caller's terminal. */
    CALL_IF_INT(ALWAYS, ioctl, 1, TIOCSTI), CALL_IF_INT(ALWAYS, ioctl, 1, TIOCLINUX),
    /* AF_VSOCK among them, which no network namespace holds. */
    CALL_IF(ALWAYS, socket, 0, SCMP_CMP_GT, AF_NETLINK),
    CALL_IF(ALWAYS, socketpair, 0, SCMP_CMP_NE, AF_UNIX),

    /* A datagram pair can send to any address, and AF_UNIX reads SOCK_RAW as SOCK_DGRAM. */
    CALL_IF(FILTER_UNIX_SOCKETS, socket, 0, SCMP_CMP_EQ, AF_UNIX),
    CALL_IF_BITS(FILTER_UNIX_SOCKETS, socketpair, 1, SOCKET_TYPE_MASK, SOCK_DGRAM),
    CALL_IF_BITS(FILTER_UNIX_SOCKETS, socketpair, 1, SOCKET_TYPE_MASK, SOCK_RAW),

    /* With FILTER_UNIX_SOCKETS, which it needs, this leaves no family. */
    CALL(FILTER_IP_SOCKETS, socket),

    CALL(FILTER_METADATA, chmod), CALL(FILTER_METADATA, fchmod), CALL(FILTER_METADATA, fchmodat),
    NUMBER(FILTER_METADATA, NR_FCHMODAT2),
    CALL(FILTER_METADATA, chown), CALL(FILTER_METADATA, fchown), CALL(FILTER_METADATA, lchown),
    CALL(FILTER_METADATA, fchownat),
    CALL(FILTER_METADATA, chown32), CALL(FILTER_METADATA, fchown32), CALL(FILTER_METADATA, lchown32),
    CALL(FILTER_METADATA, utime), CALL(FILTER_METADATA, utimes), CALL(FILTER_METADATA, futimesat),
    CALL(FILTER_METADATA, utimensat), CALL(FILTER_METADATA, utimensat_time64),
    CALL(FILTER_METADATA, setxattr), CALL(FILTER_METADATA, lsetxattr),
    CALL(FILTER_METADATA, fsetxattr), NUMBER(FILTER_METADATA, NR_SETXATTRAT),
    CALL(FILTER_METADATA, removexattr), CALL(FILTER_METADATA, lremovexattr),
    CALL(FILTER_METADATA, fremovexattr), NUMBER(FILTER_METADATA, NR_REMOVEXATTRAT),
    NUMBER(FILTER_METADATA, NR_FILE_SETATTR),
    /* chattr and its kin work on a read-only descriptor: generic, XFS, FAT, btrfs, F2FS. */
    SETTING_IOCTLS(FILTER_METADATA, 'f'), SETTING_IOCTLS(FILTER_METADATA, 'v'),
    SETTING_IOCTLS(FILTER_METADATA, 'X'), SETTING_IOCTLS(FILTER_METADATA, 'r'),
    SETTING_IOCTLS(FILTER_METADATA, 0x94), SETTING_IOCTLS(FILTER_METADATA, 0xf5),
    /* FS_IOC_SET_ENCRYPTION_POLICY is declared as if it only read. */
    CALL_IF_INT(FILTER_METADATA, ioctl, 1, _IOC(_IOC_READ, 'f', 19, 12)),

    CALL(FILTER_OTHER_PROCESSES, shmget), CALL(FILTER_OTHER_PROCESSES, shmat),
    CALL(FILTER_OTHER_PROCESSES, shmctl), CALL(FILTER_OTHER_PROCESSES, msgget),
    CALL(FILTER_OTHER_PROCESSES, msgsnd), CALL(FILTER_OTHER_PROCESSES, msgrcv),
    CALL(FILTER_OTHER_PROCESSES, msgctl), CALL(FILTER_OTHER_PROCESSES, semget),
    CALL(FILTER_OTHER_PROCESSES, semop), CALL(FILTER_OTHER_PROCESSES, semtimedop),
    CALL(FILTER_OTHER_PROCESSES, semctl), CALL(FILTER_OTHER_PROCESSES, mq_open),
    CALL(FILTER_OTHER_PROCESSES, mq_unlink), CALL(FILTER_OTHER_PROCESSES, mq_timedreceive),
    /* These may only name the caller itself. */
    CALL_IF(FILTER_OTHER_PROCESSES, setpriority, 0, SCMP_CMP_NE, PRIO_PROCESS),
    CALL_IF(FILTER_OTHER_PROCESSES, setpriority, 1, SCMP_CMP_NE, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, ioprio_set, 0, SCMP_CMP_NE, IOPRIO_WHO_PROCESS),
    CALL_IF(FILTER_OTHER_PROCESSES, ioprio_set, 1, SCMP_CMP_NE, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, prlimit64, 0, SCMP_CMP_NE, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setaffinity, 0, SCMP_CMP_NE, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setattr, 0, SCMP_CMP_NE, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setparam, 0, SCMP_CMP_NE, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setscheduler, 0, SCMP_CMP_NE, 0),

    CALL(FILTER_SIGNALS, kill), CALL(FILTER_SIGNALS, tkill), CALL(FILTER_SIGNALS, tgkill),
    CALL(FILTER_SIGNALS, rt_sigqueueinfo), CALL(FILTER_SIGNALS, rt_tgsigqueueinfo),
    CALL(FILTER_SIGNALS, pidfd_send_signal),
    CALL_IF_INT(FILTER_SIGNALS, fcntl, 1, F_SETOWN),
    CALL_IF_INT(FILTER_SIGNALS, fcntl, 1, F_SETOWN_EX),
    CALL_IF_INT(FILTER_SIGNALS, ioctl, 1, FIOSETOWN),
    CALL_IF_INT(FILTER_SIGNALS, ioctl, 1, SIOCSPGRP),

    /* Access modes 0 and 3 truncate without asking for the right to write. */
    CALL(FILTER_TRUNCATION, truncate), CALL(FILTER_TRUNCATION, truncate64),
    CALL_IF_BITS(FILTER_TRUNCATION, open, 1, O_ACCMODE | O_TRUNC, O_TRUNC),
    CALL_IF_BITS(FILTER_TRUNCATION, open, 1, O_ACCMODE | O_TRUNC, O_ACCMODE | O_TRUNC),
    CALL_IF_BITS(FILTER_TRUNCATION, openat, 2, O_ACCMODE | O_TRUNC, O_TRUNC),
    CALL_IF_BITS(FILTER_TRUNCATION, openat, 2, O_ACCMODE | O_TRUNC, O_ACCMODE | O_TRUNC),
};

/* Every call that opens, changes or gives a new name to a path. */
static const int CHECKED_CALLS[] = {
    SCMP_SYS(open), SCMP_SYS(openat), SCMP_SYS(openat2), SCMP_SYS(creat), SCMP_SYS(truncate),
    SCMP_SYS(link), SCMP_SYS(linkat), SCMP_SYS(rename), SCMP_SYS(renameat), SCMP_SYS(renameat2),
    SCMP_SYS(unlink), SCMP_SYS(unlinkat), SCMP_SYS(rmdir), SCMP_SYS(mkdir), SCMP_SYS(mkdirat),
    SCMP_SYS(symlink), SCMP_SYS(symlinkat), SCMP_SYS(mknod), SCMP_SYS(mknodat),
    SCMP_SYS(chmod), SCMP_SYS(fchmodat), NR_FCHMODAT2, SCMP_SYS(chown), SCMP_SYS(lchown),
    SCMP_SYS(fchownat), SCMP_SYS(utime), SCMP_SYS(utimes), SCMP_SYS(futimesat), SCMP_SYS(utimensat),
    SCMP_SYS(setxattr), SCMP_SYS(lsetxattr), NR_SETXATTRAT, SCMP_SYS(removexattr),
    SCMP_SYS(lremovexattr), NR_REMOVEXATTRAT, NR_FILE_SETATTR,
};
/* clang-format on */

/* Returns a negative errno, as libseccomp does. */
static int add_refusals(scmp_filter_ctx context, unsigned groups)
{
    int result = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSALS) && result == 0; i++) {
        const struct refusal *refusal = &REFUSALS[i];
        if (refusal->group == ALWAYS || (refusal->group & groups))
            result = seccomp_rule_add_array(context, SCMP_ACT_ERRNO(EPERM), refusal->call,
                                            refusal->only_if.op != 0, &refusal->only_if);
    }
    /* What a filter cannot judge looks absent, so that programs fall back to what it can. */
    if (result == 0 && (groups & FILTER_TRUNCATION))
        result = seccomp_rule_add(context, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), 0);
    if (groups & FILTER_METADATA) {
        for (int call = NR_FIRST_UNREVIEWED; call <= NR_LAST_UNREVIEWED && result == 0; call++)
            result = seccomp_rule_add(context, SCMP_ACT_ERRNO(ENOSYS), call, 0);
    }
    return result;
}

static int add_checkpoints(scmp_filter_ctx context)
{
    int result = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(CHECKED_CALLS) && result == 0; i++)
        result = seccomp_rule_add(context, SCMP_ACT_NOTIFY, CHECKED_CALLS[i], 0);
    return result;
}

static bool export_program(unsigned groups, int fd)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    int result = -ENOMEM;
    if (context)
        result =
            groups == FILTER_CHECKPOINT ? add_checkpoints(context) : add_refusals(context, groups);
    if (result == 0)
        result = seccomp_export_bpf(context, fd);
    seccomp_release(context);
    errno = -result;
    return result == 0;
}

const struct filter *filter_compile(unsigned groups, GError **error)
{
    static struct filter *compiled[FILTER_CHECKPOINT + 1];
    if (compiled[groups])
        return compiled[groups];
    g_autofree struct filter *filter = g_new0(struct filter, 1);
    auto_fd fd = memfd_create("filter", MFD_CLOEXEC);
    ssize_t size = -1;
    if (fd >= 0 && export_program(groups, fd))
        size = pread(fd, filter->code, sizeof filter->code, 0);
    if (size <= 0 || size == sizeof filter->code) {
        error_set_errno(error, "cannot compile the seccomp filter; the kernel needs "
                               "CONFIG_SECCOMP_FILTER, and a container must allow seccomp()");
        return NULL;
    }
    filter->length = size / sizeof *filter->code;
    return compiled[groups] = g_steal_pointer(&filter);
}

void filter_describe(unsigned groups, GString *text)
{
    static const struct {
        enum filter_group group;
        const char *words;
    } descriptions[] = {
        { FILTER_UNIX_SOCKETS, "UNIX sockets except stream pairs" },
        { FILTER_IP_SOCKETS, "IP sockets" },
        { FILTER_METADATA, "changes of mode, owner, times and attributes" },
        { FILTER_OTHER_PROCESSES, "System V IPC, message queues, other processes' priorities" },
        { FILTER_SIGNALS, "signals" },
        { FILTER_TRUNCATION, "truncation by path" },
    };
    g_string_append(
        text, "io_uring, keyrings, mounts, file handles, terminal injection, rare socket families, "
              "foreign ABIs");
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        if (groups & descriptions[i].group)
            g_string_append_printf(text, ", %s", descriptions[i].words);
    }
}
