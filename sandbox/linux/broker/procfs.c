#include "sandbox/linux/broker/procfs.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fd.h"

bool procfs_init(struct procfs *procfs, int root, pid_t keeper)
{
    char self[16] = "";
    struct stat status;
    if (fstat(root, &status) < 0 || readlinkat(root, "self", self, sizeof self - 1) < 0)
        return false;
    pid_t own = (pid_t)strtol(self, NULL, 10);
    *procfs = (struct procfs){ root, status.st_dev, own != getpid(), { own, keeper ?: own } };
    if (procfs->is_foreign && keeper)
        procfs->hidden[1] = (pid_t)procfs_read_field(procfs, "PPid", "self/status");
    return true;
}

struct procfs_link procfs_link_to(int fd)
{
    struct procfs_link link;
    snprintf(link.text, sizeof link.text, "self/fd/%d", fd);
    return link;
}

bool procfs_path_of(const struct procfs *procfs, int fd, char path[PATH_MAX])
{
    ssize_t length = readlinkat(procfs->root, procfs_link_to(fd).text, path, PATH_MAX);
    if (length == PATH_MAX)
        errno = ENAMETOOLONG;
    if (length < 0 || length == PATH_MAX)
        return false;
    path[length] = '\0';
    return true;
}

/* The kernel escapes a newline in a process's name, so no key can be forged there. */
long procfs_read_field(const struct procfs *procfs, const char *key, const char *format, ...)
{
    char path[64], wanted[32], text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    auto_fd fd = openat(procfs->root, path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    text[size < 0 ? 0 : size] = '\0';
    int length = snprintf(wanted, sizeof wanted, "\n%s:", key);
    const char *line = strstr(text, wanted);
    return line ? strtol(line + length, NULL, 0) : -1;
}
