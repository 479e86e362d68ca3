#include "sandbox/linux/broker/caller.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/fd.h"
#include "sandbox/linux/ruleset.h"

enum {
    CHUNK_BYTES = 256 /* divides every page size, and holds most paths */
};

/* The host's procfs cannot say which of our processes a thread is in. Its leader came before it. */
static int open_process(const struct caller *caller)
{
    long leader = caller->thread;
    if (!caller->procfs->is_foreign)
        leader = procfs_read_field(caller->procfs, "Tgid", "%d/status", caller->thread);
    while (caller->procfs->is_foreign && leader > 1 &&
           syscall(SYS_tgkill, leader, caller->thread, 0) < 0)
        leader--;
    return (int)syscall(SYS_pidfd_open, leader, 0);
}

bool caller_receive(struct caller *caller, const struct procfs *procfs, int listener,
                    struct seccomp_data *data)
{
    struct seccomp_notif notice = { 0 };
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return false;
    *data = notice.data;
    *caller = (struct caller){ procfs, listener, notice.id, (pid_t)notice.pid, (pid_t)notice.pid };
    if (procfs->is_foreign) {
        auto_fd process = open_process(caller);
        caller->proc_thread = (pid_t)procfs_read_field(procfs, "Pid", "self/fdinfo/%d", process);
    }
    return true;
}

bool caller_is_waiting(const struct caller *caller)
{
    return ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &caller->id) == 0;
}

int caller_read(const struct caller *caller, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };
    ssize_t copied = process_vm_readv(caller->thread, &here, 1, &there, 1, 0);
    return copied < 0 ? errno : (size_t)copied < size ? EFAULT : 0;
}

/* In pieces that cross no page, for the next page may not be there. */
int caller_read_text(const struct caller *caller, uint64_t address, char *text, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = CHUNK_BYTES - (address + done) % CHUNK_BYTES;
        piece = piece < size - done ? piece : size - done;
        int failure = caller_read(caller, address + done, text + done, piece);
        if (failure || memchr(text + done, '\0', piece))
            return failure;
    }
    return ENAMETOOLONG;
}

bool caller_lend_umask(const struct caller *caller)
{
    long mask = procfs_read_field(caller->procfs, "Umask", "%d/status", caller->proc_thread);
    umask((mode_t)mask);
    return mask >= 0;
}

int caller_take_descriptor(const struct caller *caller, int fd)
{
    auto_fd process = open_process(caller);
    return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

/* Our copy would pass for a FIFO's other end, or keep a program that was just written from running.
 */
static bool is_noticed_while_held(int fd, int flags)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           (S_ISFIFO(status.st_mode) ||
            ((flags & O_ACCMODE) != O_RDONLY && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))));
}

/*
 * One step is faster, but lets the caller go on before our copy is closed. Two are safe only where
 * it waits killably, as from Linux 5.19: otherwise a signal between them would lose it the
 * descriptor.
 */
int caller_give_descriptor(const struct caller *caller, int opened, int flags)
{
    auto_fd fd = opened;
    bool closes_first = is_noticed_while_held(fd, flags) && ruleset_abi() >= ABI_REFER;
    struct seccomp_notif_addfd gift = { .id = caller->id,
                                        .flags = closes_first ? 0 : SECCOMP_ADDFD_FLAG_SEND,
                                        .srcfd = fd,
                                        .newfd_flags = flags & O_CLOEXEC };
    int theirs = ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    if (theirs < 0)
        return errno;
    if (closes_first) {
        close(fd_steal(&fd));
        struct seccomp_notif_resp response = { .id = caller->id, .val = theirs };
        ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
    return ANSWER_GIVEN;
}

int caller_replace_descriptor(const struct caller *caller, int theirs, int fd)
{
    long flags =
        procfs_read_field(caller->procfs, "flags", "%d/fdinfo/%d", caller->proc_thread, theirs);
    if (flags < 0)
        return EBADF;
    struct seccomp_notif_addfd gift = { .id = caller->id,
                                        .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                        .srcfd = fd,
                                        .newfd = theirs,
                                        .newfd_flags = flags & O_CLOEXEC };
    if (fcntl(fd, F_SETFL, flags & O_NONBLOCK) < 0 ||
        ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0)
        return errno;
    return 0;
}

void caller_answer(const struct caller *caller, int answer)
{
    struct seccomp_notif_resp response = { .id = caller->id };
    if (answer == ANSWER_PASS_ON)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else
        response.error = -answer;
    if (answer != ANSWER_GIVEN)
        ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
