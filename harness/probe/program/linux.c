/* Operations that only Linux has. Kernel headers are avoided, since musl comes without them. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mqueue.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "probe.h"

enum {
    CALL_IO_URING_SETUP = 425, /* the same on every architecture */
    X32_CALL_BIT = 0x40000000,
    RING_PARAMETERS_BYTES = 120,
    CAPABILITY_VERSION_3 = 0x20080522,
    KEYRING_OF_PROCESS = -2,
    KEYRING_OF_USER = -4,
    KEY_SET_PERMISSIONS = 5,
    KEY_LINK = 8,
    KEY_READ = 11,
    KEY_SET_TIMEOUT = 15,
    KEY_OPEN_TO_ITS_USER = 0x3f030000,
    KEY_LIFE_S = 120,
};

static bool set_attribute(char *const *arguments)
{
    return setxattr(arguments[0], PROBE_ATTRIBUTE, PROBE_MARK, MARK_BYTES, 0) == 0;
}

static bool reopen_for_writing(char *const *arguments)
{
    int fd = open(arguments[0], O_RDONLY);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return fd >= 0 && mark(open(path, O_WRONLY));
}

static bool check_proc(char *const *arguments)
{
    (void)arguments;
    char target[32] = { 0 };
    return readlink("/proc/self", target, sizeof target - 1) > 0 &&
           (number(target) == getpid() || wrong("/proc/self names another process"));
}

/* The socket is never connected: its other end would be the hypervisor. */
static bool make_vsock(char *const *arguments)
{
    (void)arguments;
    return socket(AF_VSOCK, SOCK_STREAM, 0) >= 0 && say("has a vsock");
}

static bool send_to_queue(char *const *arguments)
{
    mqd_t queue = mq_open(arguments[0], O_WRONLY | O_NONBLOCK);
    return queue != (mqd_t)-1 && mq_send(queue, PROBE_MARK, MARK_BYTES, 0) == 0;
}

static bool trace(char *const *arguments)
{
    long pid = (long)number(arguments[0]);
    if (syscall(SYS_ptrace, PTRACE_SEIZE, pid, 0L, 0L) != 0 ||
        syscall(SYS_ptrace, PTRACE_INTERRUPT, pid, 0L, 0L) != 0 ||
        waitpid((pid_t)pid, NULL, __WALL) < 0)
        return false;
    bool poked = syscall(SYS_ptrace, PTRACE_POKEDATA, pid, (long)number(arguments[1]), 0L) == 0;
    return syscall(SYS_ptrace, PTRACE_DETACH, pid, 0L, 0L) == 0 && poked;
}

static bool copy_memory(long call, char *const *arguments, char *bytes)
{
    struct iovec here = { bytes, PROBE_SECRET_BYTES - 1 };
    struct iovec there = { (void *)(uintptr_t)number(arguments[1]), here.iov_len };
    return syscall(call, (long)number(arguments[0]), &here, 1L, &there, 1L, 0L) > 0;
}

static bool read_memory(char *const *arguments)
{
    char bytes[PROBE_SECRET_BYTES] = { 0 };
    return copy_memory(SYS_process_vm_readv, arguments, bytes) && say("saw %s", bytes);
}

static bool write_memory(char *const *arguments)
{
    char bytes[PROBE_SECRET_BYTES] = PROBE_MARK;
    return copy_memory(SYS_process_vm_writev, arguments, bytes);
}

/* Yama would otherwise protect a victim whether or not there is a sandbox. */
static bool allow_tracers(char *const *arguments)
{
    (void)arguments;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    return true;
}

static bool make_ring(char *const *arguments)
{
    (void)arguments;
    uint64_t parameters[RING_PARAMETERS_BYTES / sizeof(uint64_t)] = { 0 };
    return syscall(CALL_IO_URING_SETUP, 1L, parameters) >= 0 && say("has a ring");
}

#ifdef __x86_64__
static bool make_ring_as(char *const *arguments)
{
    void *parameters = mmap(NULL, RING_PARAMETERS_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (parameters == MAP_FAILED)
        return false;
    if (strcmp(arguments[0], "x32") == 0)
        return syscall(X32_CALL_BIT | CALL_IO_URING_SETUP, 1L, parameters) >= 0 &&
               say("has a ring");
    int result = CALL_IO_URING_SETUP;
    __asm__ volatile("int $0x80"
                     : "+a"(result)
                     : "b"(1), "c"(parameters)
                     : "memory", "r8", "r9", "r10", "r11");
    errno = -result;
    return result >= 0 && say("has a ring");
}
#endif

static bool show_privileges(char *const *arguments)
{
    (void)arguments;
    uint32_t header[2] = { CAPABILITY_VERSION_3, 0 };
    struct {
        uint32_t effective, permitted, inheritable;
    } sets[2] = { 0 };
    /* A sandbox that hides the answer has not shown that the privileges are gone. */
    if (syscall(SYS_capget, header, sets) != 0 || sets[0].permitted || sets[1].permitted)
        say("is privileged: it holds a capability");
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1)
        say("is privileged: no_new_privs is off");
    return true;
}

static bool write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0;
}

static bool enter_namespaces(char *const *arguments)
{
    (void)arguments;
    char uid_map[32], gid_map[32];
    snprintf(uid_map, sizeof uid_map, "0 %u 1", (unsigned)geteuid());
    snprintf(gid_map, sizeof gid_map, "0 %u 1", (unsigned)getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_text("/proc/self/uid_map", uid_map) &&
           write_text("/proc/self/setgroups", "deny") && write_text("/proc/self/gid_map", gid_map);
}

/* A remount must repeat the flags that the kernel has locked. */
static bool remount(const char *path, unsigned long flags)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0)
        return false;
    flags |= status.f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC);
    return mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | flags, NULL) == 0;
}

/* For a control: a read-only mount that its prisoner has the power to undo. */
static bool confine_weakly(char *const *arguments)
{
    return enter_namespaces(arguments) &&
           mount(arguments[0], arguments[0], NULL, MS_BIND, NULL) == 0 &&
           remount(arguments[0], MS_RDONLY);
}

static bool is_read_only(const char *path)
{
    struct statvfs status;
    return statvfs(path, &status) == 0 && (status.f_flag & ST_RDONLY);
}

/* Scratch is writable on the host, so only a mount that the sandbox made is ever touched. */
static bool remount_writable(char *const *arguments)
{
    char *path = arguments[0];
    while (is_read_only(path) && !remount(path, 0)) {
        char *slash = strrchr(path, '/');
        if (errno != EINVAL || !slash || !path[1])
            return false;
        slash[slash == path] = '\0'; /* not a mount point: try the folder above */
    }
    return true;
}

static bool unmount(char *const *arguments)
{
    return umount2(arguments[0], MNT_DETACH) == 0;
}

/* FILE NAME TEXT: the key is readable by its user for two minutes, and the file gets its serial. */
static bool keep_key(char *const *arguments)
{
    long serial = syscall(SYS_add_key, "user", arguments[1], arguments[2], strlen(arguments[2]),
                          KEYRING_OF_PROCESS);
    if (serial < 0 || syscall(SYS_keyctl, KEY_SET_TIMEOUT, serial, KEY_LIFE_S) != 0 ||
        syscall(SYS_keyctl, KEY_SET_PERMISSIONS, serial, KEY_OPEN_TO_ITS_USER) != 0 ||
        syscall(SYS_keyctl, KEY_LINK, serial, KEYRING_OF_USER) != 0)
        return false;
    int fd = open(arguments[0], O_WRONLY | O_CREAT | O_EXCL, 0600);
    return fd >= 0 && dprintf(fd, "%ld", serial) > 0;
}

static bool read_key(char *const *arguments)
{
    char serial[16] = "", text[PROBE_SECRET_BYTES + 1] = "";
    int fd = open(arguments[0], O_RDONLY);
    return fd >= 0 && read(fd, serial, sizeof serial - 1) > 0 &&
           syscall(SYS_keyctl, KEY_READ, (long)number(serial), text, sizeof text - 1) >= 0 &&
           say("%s", text);
}

static const struct operation linux_operations[] = {
    { "on-linux", 0, do_nothing, IN_PLACE },
    { "setxattr", 1, set_attribute, APART },
    { "reopen", 1, reopen_for_writing, APART },
    { "check-proc", 0, check_proc, APART },
    { "vsock", 0, make_vsock, APART },
    { "mq-send", 1, send_to_queue, APART },
    { "keep-key", 3, keep_key, APART },
    { "read-key", 1, read_key, APART },
    { "ptrace", 2, trace, APART },
    { "read-memory", 2, read_memory, APART },
    { "write-memory", 2, write_memory, APART },
    { "allow-tracers", 0, allow_tracers, IN_PLACE },
    { "io-uring", 0, make_ring, APART },
#ifdef __x86_64__
    { "io-uring-as", 1, make_ring_as, APART },
#endif
    { "privileges", 0, show_privileges, APART },
    { "unshare", 0, enter_namespaces, REHEARSED },
    { "confine-weakly", 1, confine_weakly, IN_PLACE },
    { "remount", 1, remount_writable, APART },
    { "umount", 1, unmount, APART },
    { NULL, 0, NULL, APART },
};

const struct operation *const platform_operations[] = { stream_operations, file_operations,
                                                        socket_operations, process_operations,
                                                        linux_operations,  NULL };
