#include "harness/world/linux/traced/calls.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/error.h"

enum {
    /* From here on every architecture has the same numbers. Some of these change metadata. */
    FIRST_UNKNOWN_CALL = 451,
    LAST_UNKNOWN_CALL = 600,
    NEW_NAMESPACES = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC |
                     CLONE_NEWUTS | CLONE_NEWCGROUP,
};

/* The kernel ignores the top byte of an address in some calls. */
#define ABOVE_VAULT (((UINT64_C(1) << 56) - 1) & ~(uint64_t)(VAULT_END - 1))

static call_judge judge_open, judge_openat2, judge_exec;

/* clang-format off */
static const struct call_rule rules[] = {
    /* Landlock decides these. They are stopped so that their paths mean what they do in any world. */
    { .name = "open", "pv", judge_open }, { .name = "openat", "dpv", judge_open },
    { .name = "execve", "p", judge_exec },
    { .name = "openat2", "dp", judge_openat2 }, { .name = "creat", "p" }, { .name = "chdir", "p" },
    { .name = "stat", "p" }, { .name = "lstat", "p" }, { .name = "statfs", "p" },
    { .name = "newfstatat", "dp" }, { .name = "statx", "dp" },
    { .name = "access", "pv", metadata_judge_access }, { .name = "faccessat", "dpv", metadata_judge_access },
    { .name = "faccessat2", "dpvf", metadata_judge_access },
    { .name = "readlink", "p" }, { .name = "readlinkat", "dp" },
    { .name = "mkdir", "p" }, { .name = "mkdirat", "dp" }, { .name = "rmdir", "p" },
    { .name = "mknod", "p" }, { .name = "mknodat", "dp" },
    { .name = "unlink", "p" }, { .name = "unlinkat", "dp" },
    { .name = "rename", "pp" }, { .name = "renameat", "dpdp" }, { .name = "renameat2", "dpdp" },
    { .name = "link", "pp" }, { .name = "linkat", "dpdp" },
    { .name = "symlink", "-p" }, { .name = "symlinkat", "-dp" },
    { .name = "getxattr", "p" }, { .name = "lgetxattr", "p" },
    { .name = "listxattr", "p" }, { .name = "llistxattr", "p" },
    { .name = "inotify_add_watch", "-p" },

    { "chmod", "pv", NULL, CHANGE_MODE }, { "fchmod", "dv", NULL, CHANGE_MODE },
    { "fchmodat", "dpv", NULL, CHANGE_MODE },
    { "chown", "pv", NULL, CHANGE_OWNER }, { "lchown", "lv", NULL, CHANGE_OWNER },
    { "fchown", "dv", NULL, CHANGE_OWNER }, { "fchownat", "dpv-f", NULL, CHANGE_OWNER },
    { "truncate", "pv", NULL, CHANGE_SIZE },
    { "utimensat", "dpvf", NULL, CHANGE_TIMES }, { "utime", "pv", NULL, CHANGE_TIMES_IN_SECONDS },
    { "utimes", "pv", NULL, CHANGE_TIMES_IN_MICROSECONDS },
    { "futimesat", "dpv", NULL, CHANGE_TIMES_IN_MICROSECONDS },
    { "setxattr", "pv", NULL, CHANGE_ATTRIBUTE }, { "lsetxattr", "lv", NULL, CHANGE_ATTRIBUTE },
    { "fsetxattr", "dv", NULL, CHANGE_ATTRIBUTE },
    { "removexattr", "pv", NULL, CHANGE_ATTRIBUTE_AWAY },
    { "lremovexattr", "lv", NULL, CHANGE_ATTRIBUTE_AWAY },
    { "fremovexattr", "dv", NULL, CHANGE_ATTRIBUTE_AWAY },

    { .name = "socket", "", sockets_judge_new }, { .name = "socketpair", "", sockets_judge_new },
    { .name = "bind", "", sockets_judge_bind }, { .name = "connect", "", sockets_judge_connect },
    { .name = "sendto", "", sockets_judge_sendto }, { .name = "sendmsg", "", sockets_judge_sendmsg },

    { .name = "kill", "", others_judge_kill }, { .name = "tkill", "", others_judge_first },
    { .name = "tgkill", "", others_judge_second },
    { .name = "rt_sigqueueinfo", "", others_judge_first },
    { .name = "rt_tgsigqueueinfo", "", others_judge_second },
    { .name = "prlimit64", "", others_judge_first }, { .name = "sched_setattr", "", others_judge_first },
    { .name = "sched_setaffinity", "", others_judge_first },
    { .name = "sched_setparam", "", others_judge_first },
    { .name = "sched_setscheduler", "", others_judge_first },
    { .name = "setpriority", "", others_judge_priority }, { .name = "ioprio_set", "", others_judge_priority },
    { .name = "fcntl", "", others_judge_fcntl }, { .name = "ioctl", "", others_judge_ioctl },
    { .name = "seccomp", "", others_judge_seccomp },
};

#define IS(argument, value) { argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value }
#define HAS(argument, bits) { argument, SCMP_CMP_MASKED_EQ, bits, bits }
#define IN_VAULT(argument) { argument, SCMP_CMP_MASKED_EQ, ABOVE_VAULT, 0 }
#define TRUNCATES_ON_READ(argument) { argument, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, O_TRUNC }
#define FROM_NO_FOLDER IS(0, (uint32_t)AT_FDCWD)

/* Frequent calls whose other uses need no judgement. A path from a folder is seldom absolute. */
static const struct {
    const char *name;
    struct scmp_arg_cmp test;
} stopped_only_if[] = {
    { "openat", FROM_NO_FOLDER }, { "newfstatat", FROM_NO_FOLDER }, { "statx", FROM_NO_FOLDER },
    { "readlinkat", FROM_NO_FOLDER }, { "unlinkat", FROM_NO_FOLDER },
    { "sendto", { 4, SCMP_CMP_NE, 0, 0 } }, { "prlimit64", { 0, SCMP_CMP_NE, 0, 0 } },
    { "fcntl", IS(1, F_SETOWN) },
};

static const struct refusal {
    const char *names;
    int code;
    struct scmp_arg_cmp tests[2];
} refusals[] = {
    /* These take from memory or from a descriptor what would have to be judged. Programs fall back. */
    { .names = "io_uring_setup io_uring_enter io_uring_register clone3 sendmmsg pidfd_send_signal", ENOSYS },
    /* What the host's processes share, and no file rule covers. */
    { .names = "shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl "
               "mq_open mq_unlink add_key keyctl request_key syslog bpf perf_event_open "
               "fanotify_init open_by_handle_at quotactl", EPERM },
    { .names = "ptrace process_madvise userfaultfd unshare setns", EPERM },
    { "fcntl", EPERM, { IS(1, F_SETOWN_EX) } }, { "fcntl", EPERM, { IS(1, F_SETLEASE) } },
    /* Landlock misses the first before Linux 6.2, and the mode that is for ioctl alone always. See judge_openat2 too. */
    { "open", EACCES, { TRUNCATES_ON_READ(1) } }, { "open", EACCES, { HAS(1, O_ACCMODE) } },
    { "openat", EACCES, { TRUNCATES_ON_READ(2) } }, { "openat", EACCES, { HAS(2, O_ACCMODE) } },
    /* These would put a packet for the loopback address on the wire. */
    { "setsockopt", EPERM, { IS(1, IPPROTO_IP), IS(2, IP_OPTIONS) } },
    { "setsockopt", EPERM, { IS(1, IPPROTO_IP), IS(2, IP_UNICAST_IF) } },
    { "setsockopt", EPERM, { IS(1, SOL_SOCKET), IS(2, SO_BINDTODEVICE) } },
    { "setsockopt", EPERM, { IS(1, SOL_SOCKET), IS(2, SO_BINDTOIFINDEX) } },
    /* It would hide the thread's memory from the tracer, and programs give up if it fails. */
    { "prctl", 0, { IS(0, PR_SET_DUMPABLE) } },
    { "munmap mprotect pkey_mprotect madvise mremap remap_file_pages", EPERM, { IN_VAULT(0) } },
    { "mmap", EPERM, { IN_VAULT(0), HAS(3, MAP_FIXED) } },
    { "mremap", EPERM, { HAS(3, MREMAP_FIXED), IN_VAULT(4) } },
};
/* clang-format on */

/* A call that this architecture lacks has a number below -1. A name that is unknown fails. */
static int add_rule(scmp_filter_ctx filter, uint32_t action, const char *name,
                    const struct scmp_arg_cmp *tests, unsigned count)
{
    int number = seccomp_syscall_resolve_name(name);
    return number < __NR_SCMP_ERROR ? 0
                                    : seccomp_rule_add_array(filter, action, number, count, tests);
}

static int add_stops(scmp_filter_ctx filter)
{
    int failure = 0;
    for (size_t i = 0; !failure && i < G_N_ELEMENTS(rules); i++) {
        const struct scmp_arg_cmp *test = NULL;
        for (size_t j = 0; j < G_N_ELEMENTS(stopped_only_if); j++) {
            if (g_str_equal(stopped_only_if[j].name, rules[i].name))
                test = &stopped_only_if[j].test;
        }
        failure = add_rule(filter, SCMP_ACT_TRACE(0), rules[i].name, test, test != NULL);
    }
    return failure;
}

static int add_refusals(scmp_filter_ctx filter)
{
    int failure = 0;
    for (const struct refusal *each = refusals; each < refusals + G_N_ELEMENTS(refusals); each++) {
        g_auto(GStrv) names = g_strsplit(each->names, " ", -1);
        for (char **name = names; !failure && *name; name++)
            failure = add_rule(filter, SCMP_ACT_ERRNO(each->code), *name, each->tests,
                               (each->tests[0].op != 0) + (each->tests[1].op != 0));
    }
    for (uint64_t flag = 1; !failure && flag <= UINT32_MAX; flag <<= 1) {
        if (flag & (NEW_NAMESPACES | CLONE_UNTRACED))
            failure = add_rule(filter, SCMP_ACT_ERRNO(EPERM), "clone",
                               &(struct scmp_arg_cmp)HAS(0, flag), 1);
    }
    for (int number = FIRST_UNKNOWN_CALL; !failure && number <= LAST_UNKNOWN_CALL; number++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), number, 0);
    return failure;
}

bool calls_filter(GError **error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    errno = -(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS)
                  ?: add_stops(filter)
                  ?: add_refusals(filter)
                  ?: seccomp_load(filter));
    bool loaded = errno == 0 || error_set_errno(error, "cannot filter system calls");
    seccomp_release(filter);
    return loaded;
}

const struct call_rule *calls_find(long number)
{
    static GHashTable *by_number;
    if (!by_number) {
        by_number = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
            g_hash_table_insert(by_number,
                                GINT_TO_POINTER(seccomp_syscall_resolve_name(rules[i].name)),
                                (void *)&rules[i]);
    }
    return g_hash_table_lookup(by_number, GINT_TO_POINTER(number));
}

int calls_argument(const struct call_rule *rule, const char *letters)
{
    const char *found = strpbrk(rule->shape, letters);
    return found ? (int)(found - rule->shape) : -1;
}

long calls_read_path(const struct tracee *tracee, int argument, char path[PATH_MAX])
{
    return tracee_read_text(tracee, tracee->asked.arguments[argument], path, PATH_MAX)
               ?: MIN(0, view_translate(tracee->tracer->view, path));
}

static long judge_openat2(struct tracee *tracee)
{
    struct open_how how;
    uint64_t *arguments = tracee->made.arguments;
    if (tracee_read(tracee, arguments[2], &how, sizeof how) != 0)
        return -EFAULT;
    arguments[2] = tracee_freeze(tracee, &how, sizeof how);
    arguments[3] = MIN(arguments[3], sizeof how);
    uint64_t mode = how.flags & O_ACCMODE;
    return mode == O_ACCMODE || (mode == O_RDONLY && (how.flags & O_TRUNC)) ? -EACCES
                                                                            : CALL_GOES_AHEAD;
}

static long judge_open(struct tracee *tracee)
{
    char path[PATH_MAX];
    int flags = (int)tracee->asked.arguments[calls_argument(tracee->rule, "v")];
    if ((flags & O_ACCMODE) == O_RDWR &&
        calls_read_path(tracee, calls_argument(tracee->rule, "p"), path) == 0 &&
        g_str_has_prefix(path, "/dev/pts/"))
        return terminals_open(tracee, path);
    return CALL_GOES_AHEAD;
}

static long judge_exec(struct tracee *tracee)
{
    char path[PATH_MAX];
    const char *substitute = calls_read_path(tracee, 0, path) == 0
                                 ? view_find_substitute(tracee->tracer->view, path)
                                 : NULL;
    if (substitute)
        tracee->made.arguments[0] = tracee_freeze(tracee, substitute, strlen(substitute) + 1);
    return CALL_GOES_AHEAD;
}

long calls_judge(struct tracee *tracee)
{
    const struct call_rule *rule = tracee->rule;
    for (size_t i = 0; rule->shape[i]; i++) {
        char path[PATH_MAX];
        /* The kernel has its own answer for a path that cannot be read. */
        if (!strchr("pl", rule->shape[i]) ||
            tracee_read_text(tracee, tracee->asked.arguments[i], path, sizeof path) != 0)
            continue;
        int translation = view_translate(tracee->tracer->view, path);
        if (translation < 0)
            return translation;
        if (translation == VIEW_CHANGED)
            tracee->made.arguments[i] = tracee_freeze(tracee, path, strlen(path) + 1);
    }
    return rule->judge ? rule->judge(tracee) : CALL_GOES_AHEAD;
}
