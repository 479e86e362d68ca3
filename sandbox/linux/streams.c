#include "sandbox/linux/streams.h"

#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/fd.h"
#include "sandbox/linux/launch.h"

bool streams_is_terminal(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           major(status.st_rdev) == UNIX98_PTY_SLAVE_MAJOR;
}

static bool is_same_file(const char *path, const struct stat *wanted)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == wanted->st_dev &&
           status.st_ino == wanted->st_ino;
}

static bool reopen(int fd, const char *path, const struct stat *status)
{
    if (!is_same_file(path, status))
        return false;
    auto_fd again = open(path, (fcntl(fd, F_GETFL) & O_ACCMODE) | O_NOCTTY | O_CLOEXEC);
    if (again < 0)
        return false;
    if (S_ISREG(status->st_mode))
        lseek(again, lseek(fd, 0, SEEK_CUR), SEEK_SET);
    return dup2(again, fd) >= 0;
}

static void relay_stdin(void)
{
    int ends[2];
    pid_t copier = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (copier == 0) {
        const int kept[] = { STDIN_FILENO, ends[1] };
        char buffer[1 << 16];
        ssize_t size;
        if (!launch_arrange_descriptors(kept, 2))
            _exit(1);
        while ((size = read(STDIN_FILENO, buffer, sizeof buffer)) > 0 &&
               fd_write_all(STDOUT_FILENO, buffer, size)) {
        }
        _exit(0);
    }
    if (copier < 0 || dup2(ends[0], STDIN_FILENO) < 0)
        launch_fail("cannot relay stdin");
    close(ends[0]);
    close(ends[1]);
}

/* False for what has no name to protect: pipes, sockets and deleted files. */
static bool find_path(int fd, const struct stat *status, char path[PATH_MAX])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
    return status->st_nlink > 0 && (length < 0 || path[0] == '/');
}

int streams_reopen(void)
{
    int original = -1;
    for (int fd = 0; fd < 3; fd++) {
        struct stat status;
        char path[PATH_MAX];
        if (fstat(fd, &status) < 0 || !find_path(fd, &status, path))
            continue;
        if (S_ISCHR(status.st_mode)) {
            /* Opening any other device again could give a different one, as /dev/ptmx does. */
            if (streams_is_terminal(fd) || major(status.st_rdev) == MEM_MAJOR)
                reopen(fd, streams_is_terminal(fd) ? CONSOLE_PATH : path, &status);
        } else if (fd == STDIN_FILENO && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
            auto_fd before = fcntl(fd, F_DUPFD_CLOEXEC, CONTROL_FD + 1);
            if (S_ISREG(status.st_mode) && reopen(fd, path, &status))
                original = fd_steal(&before);
            else
                relay_stdin();
        }
    }
    return original;
}

void streams_return_position(int original)
{
    if (original >= 0)
        lseek(original, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
}
