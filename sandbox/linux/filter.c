#include "sandbox/linux/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "sandbox/linux/broker/calls.h"

/* Newer than some kernel headers. Each has one number on every architecture. */
enum {
    NR_SETXATTRAT = 463,
    NR_OPEN_TREE_ATTR = 467,
};

enum {
    ALWAYS = 0,
    SOCKET_TYPE_MASK = 0xf,
    IOPRIO_WHO_PROCESS = 1,
    CHANGING_FLAGS = O_ACCMODE | O_CREAT | O_TRUNC,
};

#define REFUSED (SECCOMP_RET_ERRNO | EPERM)
#define ABSENT (SECCOMP_RET_ERRNO | ENOSYS)
#define IGNORED SECCOMP_RET_ERRNO
#define ALLOWED SECCOMP_RET_ALLOW
#define BROKERED SECCOMP_RET_USER_NOTIF

/* clang-format off */
#define RULE(group, name, outcome) { group, { .call = SYS_##name, .action = (outcome) } }
#define RULE_IF(group, name, outcome, argument, mask, test, value) \
    { group, { SYS_##name, outcome, test, argument, mask, value } }
#define CALL(group, name) RULE(group, name, REFUSED)
#define CALL_IF(group, name, argument, test, value) \
    RULE_IF(group, name, REFUSED, argument, UINT32_MAX, test, value)
#define CALL_IF_BITS(group, name, argument, mask, value) \
    RULE_IF(group, name, REFUSED, argument, mask, TEST_EQUAL, value)
/* An ioctl of this family that passes data in. */
#define SETTING_IOCTLS(group, type) \
    CALL_IF_BITS(group, ioctl, 1, _IOC(_IOC_WRITE, 0xff, 0, 0), _IOC(_IOC_WRITE, type, 0, 0))
/* With O_PATH the kernel ignores the other flags, and the descriptor gives no access. */
#define OPENS(name, flags) \
    RULE_IF(FILTER_BROKER, name, ALLOWED, flags, O_PATH, TEST_EQUAL, O_PATH), \
    RULE(FILTER_BROKER_READS, name, BROKERED), \
    RULE_IF(FILTER_BROKER, name, ALLOWED, flags, CHANGING_FLAGS, TEST_EQUAL, 0)

/* For each call the first that matches decides. The broker's calls on files come after these. */
static const struct {
    unsigned group;
    struct bpf_rule rule;
} RULES[] = {
    /* A ring makes calls that this filter would never see. */
    CALL(ALWAYS, io_uring_setup), CALL(ALWAYS, io_uring_enter), CALL(ALWAYS, io_uring_register),
    /* The caller's keyrings belong to no namespace. */
    CALL(ALWAYS, add_key), CALL(ALWAYS, keyctl), CALL(ALWAYS, request_key),
    /* A nested user namespace could otherwise mount cgroups and the like anew, writable. */
    CALL(ALWAYS, mount), CALL(ALWAYS, fsopen), CALL(ALWAYS, fspick), CALL(ALWAYS, open_tree),
    CALL(ALWAYS, mount_setattr), { ALWAYS, { .call = NR_OPEN_TREE_ATTR, .action = REFUSED } },
    /* A handle names a file without passing the mounts that cover it. */
    CALL(ALWAYS, open_by_handle_at),
    /* Typing into the caller's terminal. */
    CALL_IF(ALWAYS, ioctl, 1, TEST_EQUAL, TIOCSTI), CALL_IF(ALWAYS, ioctl, 1, TEST_EQUAL, TIOCLINUX),
    /* AF_VSOCK among them, which no network namespace holds. */
    CALL_IF(ALWAYS, socket, 0, TEST_ABOVE, AF_NETLINK),
    CALL_IF(ALWAYS, socketpair, 0, TEST_UNEQUAL, AF_UNIX),

    /* A datagram pair can send to any address, and AF_UNIX reads SOCK_RAW as SOCK_DGRAM. */
    CALL_IF(FILTER_UNIX_SOCKETS, socket, 0, TEST_EQUAL, AF_UNIX),
    CALL_IF_BITS(FILTER_UNIX_SOCKETS | FILTER_CLOSED_HOST, socketpair, 1, SOCKET_TYPE_MASK, SOCK_DGRAM),
    CALL_IF_BITS(FILTER_UNIX_SOCKETS | FILTER_CLOSED_HOST, socketpair, 1, SOCKET_TYPE_MASK, SOCK_RAW),

    /* TCP Fast Open connects without a call to connect(). */
    RULE(FILTER_CLOSED_HOST, socket, BROKERED), RULE(FILTER_CLOSED_HOST, listen, BROKERED),
    CALL_IF_BITS(FILTER_CLOSED_HOST, sendto, 3, MSG_FASTOPEN, MSG_FASTOPEN),
    CALL_IF_BITS(FILTER_CLOSED_HOST, sendmsg, 2, MSG_FASTOPEN, MSG_FASTOPEN),
    CALL_IF_BITS(FILTER_CLOSED_HOST, sendmmsg, 3, MSG_FASTOPEN, MSG_FASTOPEN),
    RULE_IF(FILTER_DATAGRAMS, sendto, BROKERED, 5, UINT32_MAX, TEST_UNEQUAL, 0),

    RULE_IF(FILTER_ACCESS, faccessat, BROKERED, 2, W_OK, TEST_EQUAL, W_OK),
    RULE_IF(FILTER_ACCESS, faccessat2, BROKERED, 2, W_OK, TEST_EQUAL, W_OK),
#ifdef SYS_access
    RULE_IF(FILTER_ACCESS, access, BROKERED, 1, W_OK, TEST_EQUAL, W_OK),
#endif

    RULE(FILTER_BROKER, bind, BROKERED), RULE(FILTER_BROKER, connect, BROKERED),
    OPENS(openat, 2),
#ifdef SYS_open
    OPENS(open, 1),
#endif
    /* Their flags are in memory, where no filter can see them. Programs fall back to older calls. */
    RULE(FILTER_BROKER, openat2, ABSENT), RULE(FILTER_BROKER, clone3, ABSENT),
    /* Under another root, or on mounts that have outlived their namespace, paths mislead the broker. */
    CALL(FILTER_BROKER, chroot), CALL(FILTER_BROKER, setns),
    CALL_IF_BITS(FILTER_BROKER, unshare, 0, CLONE_NEWNS, CLONE_NEWNS),
    CALL_IF_BITS(FILTER_BROKER, clone, 0, CLONE_NEWNS, CLONE_NEWNS),
    /* The broker would act past an inner sandbox's rules, so that one must not think it has any. */
    RULE(FILTER_BROKER, landlock_create_ruleset, ABSENT),
    /* Were the broker gone, a listener of the command's own could pass its calls on. */
    RULE_IF(FILTER_BROKER, seccomp, SECCOMP_RET_ERRNO | EBUSY, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER, TEST_UNEQUAL, 0),
    /* Short of descriptors it could not read git's settings, and a page that never comes would hold it. */
    CALL_IF(FILTER_BROKER, prlimit64, 0, TEST_EQUAL, 1), CALL(FILTER_BROKER, userfaultfd),
    /* It would blind the broker, and ssh-agent and gpg-agent give up if it fails. */
    RULE_IF(FILTER_BROKER, prctl, IGNORED, 0, UINT32_MAX, TEST_EQUAL, PR_SET_DUMPABLE),

    /* chattr and its kin work on a read-only descriptor: generic, XFS, FAT, btrfs, F2FS. */
    SETTING_IOCTLS(FILTER_FILE_IOCTLS, 'f'), SETTING_IOCTLS(FILTER_FILE_IOCTLS, 'v'),
    SETTING_IOCTLS(FILTER_FILE_IOCTLS, 'X'), SETTING_IOCTLS(FILTER_FILE_IOCTLS, 'r'),
    SETTING_IOCTLS(FILTER_FILE_IOCTLS, 0x94), SETTING_IOCTLS(FILTER_FILE_IOCTLS, 0xf5),
    /* FS_IOC_SET_ENCRYPTION_POLICY is declared as if it only read. */
    CALL_IF(FILTER_FILE_IOCTLS, ioctl, 1, TEST_EQUAL, _IOC(_IOC_READ, 'f', 19, 12)),

    CALL(FILTER_OTHER_PROCESSES, shmget), CALL(FILTER_OTHER_PROCESSES, shmat),
    CALL(FILTER_OTHER_PROCESSES, shmctl), CALL(FILTER_OTHER_PROCESSES, msgget),
    CALL(FILTER_OTHER_PROCESSES, msgsnd), CALL(FILTER_OTHER_PROCESSES, msgrcv),
    CALL(FILTER_OTHER_PROCESSES, msgctl), CALL(FILTER_OTHER_PROCESSES, semget),
    CALL(FILTER_OTHER_PROCESSES, semop), CALL(FILTER_OTHER_PROCESSES, semtimedop),
    CALL(FILTER_OTHER_PROCESSES, semctl), CALL(FILTER_OTHER_PROCESSES, mq_open),
    CALL(FILTER_OTHER_PROCESSES, mq_unlink), CALL(FILTER_OTHER_PROCESSES, mq_timedreceive),
    /* These may only name the caller itself. */
    CALL_IF(FILTER_OTHER_PROCESSES, setpriority, 0, TEST_UNEQUAL, PRIO_PROCESS),
    CALL_IF(FILTER_OTHER_PROCESSES, setpriority, 1, TEST_UNEQUAL, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, ioprio_set, 0, TEST_UNEQUAL, IOPRIO_WHO_PROCESS),
    CALL_IF(FILTER_OTHER_PROCESSES, ioprio_set, 1, TEST_UNEQUAL, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, prlimit64, 0, TEST_UNEQUAL, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setaffinity, 0, TEST_UNEQUAL, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setattr, 0, TEST_UNEQUAL, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setparam, 0, TEST_UNEQUAL, 0),
    CALL_IF(FILTER_OTHER_PROCESSES, sched_setscheduler, 0, TEST_UNEQUAL, 0),

    RULE(FILTER_SIGNALS, kill, BROKERED), RULE(FILTER_SIGNALS, tkill, BROKERED),
    RULE(FILTER_SIGNALS, tgkill, BROKERED), RULE(FILTER_SIGNALS, rt_sigqueueinfo, BROKERED),
    RULE(FILTER_SIGNALS, rt_tgsigqueueinfo, BROKERED), RULE(FILTER_SIGNALS, pidfd_send_signal, ABSENT),
    CALL_IF(FILTER_SIGNALS, fcntl, 1, TEST_EQUAL, F_SETOWN),
    CALL_IF(FILTER_SIGNALS, fcntl, 1, TEST_EQUAL, F_SETOWN_EX),
    CALL_IF(FILTER_SIGNALS, ioctl, 1, TEST_EQUAL, FIOSETOWN),
    CALL_IF(FILTER_SIGNALS, ioctl, 1, TEST_EQUAL, SIOCSPGRP),
};
/* clang-format on */

void filter_compile(unsigned groups, struct bpf_program *program)
{
    g_autoptr(GArray) rules =
        g_array_sized_new(false, false, sizeof(struct bpf_rule), 2 * G_N_ELEMENTS(RULES));
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        if (RULES[i].group == ALWAYS || (RULES[i].group & groups))
            g_array_append_val(rules, RULES[i].rule);
    }
    bool has_broker = groups & FILTER_BROKER;
    for (size_t i = 0; has_broker && call_number_at(i) >= 0; i++) {
        const struct bpf_rule rule = { .call = call_number_at(i), .action = BROKERED };
        g_array_append_val(rules, rule);
    }
    /* The newest calls change files in ways that the broker does not know, and so may later ones.
     */
    bpf_compile((struct bpf_rule *)rules->data, rules->len, has_broker ? NR_SETXATTRAT : INT_MAX,
                program);
}

void filter_describe(unsigned groups, GString *text)
{
    static const struct {
        enum filter_group group;
        const char *words;
    } descriptions[] = {
        { FILTER_UNIX_SOCKETS, ", UNIX sockets except stream pairs" },
        { FILTER_FILE_IOCTLS, ", changes of files' flags" },
        { FILTER_OTHER_PROCESSES, ", System V IPC, message queues, other processes' priorities" },
        { FILTER_SIGNALS, ", signals to outside processes" },
        { FILTER_BROKER, ", inner sandboxes\nbroker   decides each change to a file" },
        { FILTER_BROKER_READS, ", each open for reading" },
        { FILTER_CLOSED_HOST, ", each socket and connection" },
    };
    g_string_append(text, "seccomp  refuses io_uring, keyrings, mounts, file handles, terminal "
                          "injection, rare socket families, foreign ABIs");
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        if (groups & descriptions[i].group)
            g_string_append(text, descriptions[i].words);
    }
    g_string_append_c(text, '\n');
}
