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

static bool is_same_inode(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

static bool is_same_file(const char *path, const struct stat *wanted)
{
    struct stat status;
    return stat(path, &status) == 0 && is_same_inode(&status, wanted);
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

/* Through /proc/self/fd it could be read. A file that starts empty holds only the command's words.
 */
static bool would_show_hidden_file(int fd, const char *path, const struct stat *status)
{
    int flags = fcntl(fd, F_GETFL);
    return S_ISREG(status->st_mode) && (flags & O_ACCMODE) == O_WRONLY &&
           (status->st_size > 0 || (flags & O_APPEND)) && !is_same_file(path, status);
}

static void relay_output(struct streams *streams, int fd, const struct stat *status)
{
    /* One pipe for both keeps them in order. */
    struct stat first;
    if (fstat(streams->outputs[0].file, &first) == 0 && is_same_inode(&first, status) &&
        dup2(STDOUT_FILENO, fd) >= 0)
        return;
    int ends[2];
    int file = fcntl(fd, F_DUPFD_CLOEXEC, CONTROL_FD + 1);
    if (file < 0 || pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ||
        dup2(ends[1], fd) < 0)
        launch_fail("cannot relay standard stream %d", fd);
    close(ends[1]);
    streams->outputs[fd - STDOUT_FILENO] = (struct output_relay){ ends[0], file };
}

bool streams_pass_output(struct output_relay *relay)
{
    char buffer[1 << 16];
    ssize_t size = read(relay->pipe, buffer, sizeof buffer);
    if (size > 0 && fd_write_all(relay->file, buffer, size))
        return true;
    /* If the file takes no more, the command learns of it by a broken pipe. */
    if (size >= 0)
        fd_close(&relay->pipe);
    return false;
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

struct streams streams_reopen(void)
{
    struct streams streams = STREAMS_UNTOUCHED;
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
                streams.stdin_file = fd_steal(&before);
            else
                relay_stdin();
        } else if (fd != STDIN_FILENO && would_show_hidden_file(fd, path, &status)) {
            relay_output(&streams, fd, &status);
        }
    }
    return streams;
}

void streams_finish(struct streams *streams)
{
    for (size_t i = 0; i < STREAMS_OUTPUTS; i++) {
        while (streams->outputs[i].pipe >= 0 && streams_pass_output(&streams->outputs[i])) {
        }
    }
    if (streams->stdin_file >= 0)
        lseek(streams->stdin_file, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
}
