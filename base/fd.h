/* Descriptors: closing at the end of a scope, and whole writes. Needs only libc. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
static inline void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

#define auto_fd __attribute__((cleanup(fd_close))) int

static inline int fd_steal(int *fd)
{
    int stolen = *fd;
    *fd = -1;
    return stolen;
}

/*
 * Each passes a descriptor on: closed on exec, or non-blocking too. -1 stays -1. Not every system
 * can do so as it makes a socket or a pipe, and none of our programs spawns from a second thread.
 */
int fd_private(int fd);
int fd_nonblocking(int fd);

/* Two private ends. These and the next set errno on failure. */
bool fd_pipe(int ends[2]);
bool fd_socket_pair(int ends[2]);

/* A new pseudo-terminal: its master, which does not block, and its slave. Both are private. */
bool fd_terminal(int *master, int *slave, unsigned short rows, unsigned short columns);

bool fd_write_all(int fd, const void *data, size_t size);
