/*
 * host KIND COMMAND...: runs the command as on a host that refuses namespaces.
 *   docker   Docker's default profile: none can be made, and some other calls are refused too
 *   ubuntu   Ubuntu's AppArmor limit: a user namespace can be made, but nothing mounted in it
 *   closed   docker, and no Landlock either
 */
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static scmp_filter_ctx filter;

static int refuse(char *names, int code)
{
    int failure = 0;
    for (char *name; !failure && (name = strsep(&names, " "));)
        failure =
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(code), seccomp_syscall_resolve_name(name), 0);
    return failure;
}

static int imitate(const char *kind)
{
    char mounting[] = "mount umount2 pivot_root open_tree move_mount fsopen fsmount mount_setattr";
    char privileged[] = "unshare setns pidfd_getfd kcmp keyctl add_key request_key bpf "
                        "io_uring_setup userfaultfd perf_event_open fanotify_init";
    if (strcmp(kind, "ubuntu") == 0)
        return refuse(mounting, EACCES);
    bool is_closed = strcmp(kind, "closed") == 0;
    if (is_closed ? refuse((char[]){ "landlock_create_ruleset" }, ENOSYS) != 0
                  : strcmp(kind, "docker") != 0)
        return -1;
    for (scmp_datum_t flag = CLONE_NEWNS; flag <= CLONE_NEWNET; flag <<= 1) {
        if ((flag == CLONE_NEWNS || flag >= CLONE_NEWCGROUP) &&
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
                             SCMP_A0(SCMP_CMP_MASKED_EQ, flag, flag)))
            return -1;
    }
    return refuse(mounting, EPERM) || refuse(privileged, EPERM) ||
           refuse((char[]){ "clone3" }, ENOSYS);
}

int main(int argc, char **argv)
{
    filter = seccomp_init(SCMP_ACT_ALLOW);
    if (argc < 3 || imitate(argv[1]) != 0 || seccomp_load(filter) != 0) {
        fputs("usage: host docker|ubuntu|closed COMMAND...\n", stderr);
        return 125;
    }
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 127;
}
