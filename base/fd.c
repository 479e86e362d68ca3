#include "base/fd.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

int fd_private(int fd)
{
    if (fd >= 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) != 0)
        fd_close(&fd);
    return fd;
}

int fd_nonblocking(int fd)
{
    if (fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK) != 0)
        fd_close(&fd);
    return fd_private(fd);
}

static bool keep_private(const int ends[2])
{
    return fd_private(ends[0]) >= 0 && fd_private(ends[1]) >= 0;
}

bool fd_pipe(int ends[2])
{
    return pipe(ends) == 0 && keep_private(ends);
}

bool fd_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && keep_private(ends);
}

bool fd_terminal(int *master, int *slave, unsigned short rows, unsigned short columns)
{
    const struct winsize size = { .ws_row = rows, .ws_col = columns };
    *master = fd_nonblocking(posix_openpt(O_RDWR | O_NOCTTY));
    const char *name =
        *master >= 0 && grantpt(*master) == 0 && unlockpt(*master) == 0 ? ptsname(*master) : NULL;
    return name && (*slave = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) >= 0 &&
           ioctl(*slave, TIOCSWINSZ, &size) == 0;
}

bool fd_write_all(int fd, const void *data, size_t size)
{
    const char *next = data;
    while (size > 0) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        next += written;
        size -= (size_t)written;
    }
    return true;
}
