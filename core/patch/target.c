#include "core/patch/target.h"

#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/system.h"

/* What to do about a folder on the way that does not exist. */
enum missing_folder {
    MISSING_FAILS,
    MISSING_IS_MADE,
    MISSING_ENDS_THE_WALK,
};

static int no_follow(struct target target, const char *path)
{
    return target.no_links_below && !path_is_within(target.no_links_below, path) ? O_NOFOLLOW : 0;
}

static const char *name_of(struct target target)
{
    return strrchr(target.path, '/') + 1;
}

static int open_folder(int parent_fd, const char *name, int flags)
{
    int fd = openat(parent_fd, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
    char unused;
    if (fd < 0 && errno == ENOTDIR)
        errno = flags && readlinkat(parent_fd, name, &unused, 1) >= 0 ? ELOOP : ENOTDIR;
    return fd;
}

static int open_parent(struct target target, enum missing_folder missing)
{
    g_autofree char *path = g_strdup(target.path);
    auto_fd fd = open_folder(AT_FDCWD, "/", 0);
    for (char *name = path + 1, *slash; fd >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        int child = open_folder(fd, name, no_follow(target, path));
        if (child < 0 && errno == ENOENT && missing == MISSING_ENDS_THE_WALK)
            break;
        if (child < 0 && errno == ENOENT && missing == MISSING_IS_MADE &&
            mkdirat(fd, name, 0777) == 0)
            child = open_folder(fd, name, O_NOFOLLOW);
        *slash = '/';
        fd_close(&fd);
        fd = child;
    }
    return fd_steal(&fd);
}

/* O_NONBLOCK keeps a FIFO from holding the patch up. */
static int open_regular(struct target target, int flags, mode_t mode, struct stat *status)
{
    auto_fd parent = open_parent(target, flags & O_CREAT ? MISSING_IS_MADE : MISSING_FAILS);
    if (parent < 0)
        return -1;
    flags |= O_NONBLOCK | O_NOCTTY | O_CLOEXEC | no_follow(target, target.path);
    auto_fd fd = openat(parent, name_of(target), flags, mode);
    if (fd < 0 || fstat(fd, status) != 0)
        return -1;
    if (S_ISREG(status->st_mode))
        return fd_steal(&fd);
    errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return -1;
}

bool target_lstat(struct target target, struct stat *status)
{
    auto_fd parent = open_parent(target, MISSING_FAILS);
    return parent >= 0 && fstatat(parent, name_of(target), status, AT_SYMLINK_NOFOLLOW) == 0;
}

GString *target_read(struct target target, struct stat *status)
{
    auto_fd fd = open_regular(target, O_RDONLY, 0, status);
    if (fd < 0)
        return NULL;
    if (status->st_size > TARGET_MAX_BYTES) {
        errno = EFBIG;
        return NULL;
    }
    /* One byte more shows whether the file has grown, or is of a kind that hides its size. */
    g_autoptr(GString) content = g_string_set_size(g_string_new(NULL), status->st_size + 1);
    ssize_t count = read(fd, content->str, content->len);
    if (count == status->st_size)
        return g_string_truncate(g_steal_pointer(&content), count);
    errno = count < 0 ? errno : EAGAIN;
    return NULL;
}

static bool folder_is_writable(struct target target, enum missing_folder missing)
{
    auto_fd parent = open_parent(target, missing);
    return parent >= 0 && faccessat(parent, ".", W_OK, AT_EACCESS) == 0;
}

bool target_may_write(struct target target, struct stat *status)
{
    *status = (struct stat){ 0 };
    auto_fd fd = open_regular(target, O_WRONLY, 0, status);
    return fd >= 0 || (errno == ENOENT && folder_is_writable(target, MISSING_ENDS_THE_WALK));
}

bool target_may_remove(struct target target)
{
    return folder_is_writable(target, MISSING_FAILS);
}

/* In place, which keeps the owner, the mode and other names, and needs no right to the folder. */
bool target_write(struct target target, const GString *content, mode_t mode)
{
    struct stat status;
    auto_fd fd = open_regular(target, O_WRONLY | O_CREAT, mode, &status);
    if (fd < 0)
        return false;
    /* A full disk must fail before the old content is gone. */
    if ((off_t)content->len > status.st_size && !system_reserve(fd, (off_t)content->len))
        return false;
    return fd_write_all(fd, content->str, content->len) && ftruncate(fd, content->len) == 0;
}

bool target_remove(struct target target)
{
    auto_fd parent = open_parent(target, MISSING_FAILS);
    return parent >= 0 && unlinkat(parent, name_of(target), 0) == 0;
}
