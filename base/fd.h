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

/* Sets errno on failure. */
bool fd_write_all(int fd, const void *data, size_t size);
