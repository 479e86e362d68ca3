#include "sandbox/linux/broker/calls.h"

#include <fcntl.h>
#include <sys/syscall.h>

enum {
    NR_FCHMODAT2 = 452 /* on every architecture */
};

/*
 * A letter for each argument: d is the folder of the next path, p a path, o a descriptor of the
 * file itself, f the flags, v any other value, and "-" one that is not needed.
 */
static const struct form {
    int number;
    enum operation operation;
    const char *arguments;
    int flags;
} FORMS[] = {
    { SYS_openat, OPERATION_OPEN, "dpfv", 0 },
    { SYS_mkdirat, OPERATION_MKDIR, "dpv", 0 },
    { SYS_mknodat, OPERATION_MKNOD, "dpvv", 0 },
    { SYS_symlinkat, OPERATION_SYMLINK, "vdp", 0 },
    { SYS_linkat, OPERATION_LINK, "dpdpf", 0 },
    { SYS_unlinkat, OPERATION_UNLINK, "dpf", 0 },
    { SYS_renameat2, OPERATION_RENAME, "dpdpf", 0 },
    { SYS_truncate, OPERATION_TRUNCATE, "pv", 0 },
    { SYS_fchmod, OPERATION_CHMOD, "ov", 0 },
    { SYS_fchmodat, OPERATION_CHMOD, "dpv", 0 },
    { NR_FCHMODAT2, OPERATION_CHMOD, "dpvf", 0 },
    { SYS_fchown, OPERATION_CHOWN, "ovv", 0 },
    { SYS_fchownat, OPERATION_CHOWN, "dpvvf", 0 },
    { SYS_utimensat, OPERATION_UTIMENS, "dpvf", 0 },
    { SYS_setxattr, OPERATION_SETXATTR, "pvvvv", 0 },
    { SYS_lsetxattr, OPERATION_SETXATTR, "pvvvv", AT_SYMLINK_NOFOLLOW },
    { SYS_fsetxattr, OPERATION_SETXATTR, "ovvvv", 0 },
    { SYS_removexattr, OPERATION_REMOVEXATTR, "pv", 0 },
    { SYS_lremovexattr, OPERATION_REMOVEXATTR, "pv", AT_SYMLINK_NOFOLLOW },
    { SYS_fremovexattr, OPERATION_REMOVEXATTR, "ov", 0 },
#ifdef SYS_renameat
    { SYS_renameat, OPERATION_RENAME, "dpdp", 0 },
#endif
#ifdef SYS_open /* newer architectures have none of these */
    { SYS_open, OPERATION_OPEN, "pfv", 0 },
    { SYS_creat, OPERATION_OPEN, "pv", O_CREAT | O_WRONLY | O_TRUNC },
    { SYS_mkdir, OPERATION_MKDIR, "pv", 0 },
    { SYS_mknod, OPERATION_MKNOD, "pvv", 0 },
    { SYS_symlink, OPERATION_SYMLINK, "vp", 0 },
    { SYS_link, OPERATION_LINK, "pp", 0 },
    { SYS_unlink, OPERATION_UNLINK, "p", 0 },
    { SYS_rmdir, OPERATION_UNLINK, "p", AT_REMOVEDIR },
    { SYS_rename, OPERATION_RENAME, "pp", 0 },
    { SYS_chmod, OPERATION_CHMOD, "pv", 0 },
    { SYS_chown, OPERATION_CHOWN, "pvv", 0 },
    { SYS_lchown, OPERATION_CHOWN, "pvv", AT_SYMLINK_NOFOLLOW },
    { SYS_utime, OPERATION_UTIME, "pv", 0 },
    { SYS_utimes, OPERATION_UTIMES, "pv", 0 },
    { SYS_futimesat, OPERATION_UTIMES, "dpv", 0 },
#endif
#ifdef SYS_access
    { SYS_access, OPERATION_ACCESS, "p", 0 },
#endif
    { SYS_faccessat, OPERATION_ACCESS, "dp", 0 },
    { SYS_faccessat2, OPERATION_ACCESS, "dp-f", 0 },
    { SYS_kill, OPERATION_SIGNAL, "v", 0 },
    { SYS_tkill, OPERATION_SIGNAL, "v", 0 },
    { SYS_tgkill, OPERATION_SIGNAL, "v", 0 },
    { SYS_rt_sigqueueinfo, OPERATION_SIGNAL, "v", 0 },
    { SYS_rt_tgsigqueueinfo, OPERATION_SIGNAL, "v", 0 },
    { SYS_socket, OPERATION_SOCKET, "vvv", 0 },
    { SYS_bind, OPERATION_BIND, "vvv", 0 },
    { SYS_listen, OPERATION_LISTEN, "vv", 0 },
    { SYS_connect, OPERATION_CONNECT, "vvv", 0 },
    { SYS_sendto, OPERATION_SENDTO, "v---vv", 0 },
    { -1, OPERATION_UNKNOWN, "", 0 },
};

int call_number_at(size_t index)
{
    return FORMS[index].operation < OPERATION_ACCESS ? FORMS[index].number : -1;
}

struct call call_decode(const struct seccomp_data *data)
{
    const struct form *form = FORMS;
    while (form->number != data->nr && form->number >= 0)
        form++;
    struct call call = { .operation = form->operation, .flags = form->flags };
    bool sets_times = form->operation == OPERATION_UTIMES || form->operation == OPERATION_UTIMENS;
    int folder = AT_FDCWD;
    for (size_t i = 0, values = 0; form->arguments[i]; i++) {
        uint64_t argument = data->args[i];
        switch (form->arguments[i]) {
        case 'd':
            folder = (int)argument;
            break;
        case 'p':
            call.paths[call.path_count++] =
                (struct call_path){ folder, argument,
                                    .is_absent = sets_times && !argument && folder != AT_FDCWD };
            break;
        case 'o':
            /* As a file's descriptor, AT_FDCWD is as bad as any other negative number. */
            call.paths[call.path_count++] =
                (struct call_path){ (int)argument < 0 ? -1 : (int)argument, .is_absent = true };
            break;
        case 'f':
            call.flags = (int)argument;
            break;
        case 'v':
            call.values[values++] = argument;
            break;
        default:
            break;
        }
    }
    return call;
}
