#include "sandbox/linux/broker/resolve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/fd.h"
#include "base/file.h"

enum {
    MAX_SYMLINKS = 40, /* as in the kernel */
};

static const char DELETED[] = " (deleted)";

struct walk {
    const struct viewpoint *view;
    struct target *target; /* its folder is where the walk stands */
    GString *rest;
    unsigned symlinks;
};

void target_clear(struct target *target)
{
    fd_close(&target->folder);
    fd_close(&target->file);
}

bool resolve_status(int fd, const char *name, struct statx *status)
{
    int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW;
    return statx(fd, name, flags, STATX_BASIC_STATS | STATX_BTIME, status) == 0;
}

int resolve_descriptor(const struct viewpoint *view, int fd)
{
    char link[48];
    if (fd == AT_FDCWD)
        snprintf(link, sizeof link, "%d/cwd", view->thread);
    else
        snprintf(link, sizeof link, "%d/fd/%d", view->thread, fd);
    int opened = openat(view->procfs->root, link, O_PATH | O_CLOEXEC);
    if (opened < 0 && errno == ENOENT)
        errno = EBADF;
    return opened;
}

static bool move_to(struct target *target, int folder)
{
    fd_close(&target->folder);
    target->folder = folder;
    return folder >= 0;
}

/* A real file system has a device, and only procfs needs telling from the others. */
static bool is_in_procfs(int fd, const struct statx *status)
{
    struct statfs system;
    return status->stx_dev_major == 0 &&
           (fstatfs(fd, &system) < 0 || system.f_type == PROC_SUPER_MAGIC);
}

/*
 * The kernel lets a process into its own entries whatever else holds, and the broker's memory has
 * the agent's secrets. In another procfs, or at another path, there is no telling whose they are.
 */
static bool is_hidden(const struct procfs *procfs, const struct target *target)
{
    if (makedev(target->status.stx_dev_major, target->status.stx_dev_minor) != procfs->device ||
        !path_is_within(target->path, "/proc"))
        return true;
    const char *entry = target->path + strlen("/proc");
    long owner = *entry ? strtol(entry + 1, NULL, 10) : 0;
    return owner == procfs->hidden[0] || owner == procfs->hidden[1];
}

static bool find_entry_path(const struct procfs *procfs, struct target *target)
{
    if (!procfs_path_of(procfs, target->folder, target->path))
        return false;
    size_t length = target->path[1] ? strlen(target->path) : 0;
    size_t name_length = strcspn(target->name, "/");
    if (length + 1 + name_length >= sizeof target->path) {
        errno = ENAMETOOLONG;
        return false;
    }
    snprintf(target->path + length, name_length + 2, "/%s", target->name);
    return true;
}

/* After the status is taken: a name that has gone since then must not count among its links. */
static bool find_file_path(const struct procfs *procfs, struct target *target)
{
    if (!procfs_path_of(procfs, target->file, target->path))
        return false;
    struct statx named;
    if (g_str_has_suffix(target->path, DELETED) &&
        !(resolve_status(AT_FDCWD, target->path, &named) &&
          named.stx_ino == target->status.stx_ino)) {
        target->path[strlen(target->path) - strlen(DELETED)] = '\0';
        target->is_unlinked = true;
    }
    return true;
}

static int finish(const struct procfs *procfs, struct target *target, enum last_link last)
{
    bool is_dots =
        strspn(target->name, ".") == strcspn(target->name, "/") && strcspn(target->name, "/") <= 2;
    bool by_name = target->file < 0 || (last == LAST_ENTRY && !is_dots);
    if (!(by_name ? find_entry_path(procfs, target) : find_file_path(procfs, target)))
        return errno;
    if (target->file < 0)
        return 0;
    if (last != LAST_ENTRY && strchr(target->name, '/') && !S_ISDIR(target->status.stx_mode))
        return ENOTDIR;
    /* Only files of size 0 can show a process's memory. */
    bool may_leak = target->status.stx_size == 0 && is_in_procfs(target->file, &target->status);
    return may_leak && is_hidden(procfs, target) ? EACCES : 0;
}

/* Most paths have no symlink among their folders, and then one call passes them all. */
static int skip_plain_folders(struct walk *walk)
{
    char *text = walk->rest->str, *end = text + walk->rest->len;
    while (end > text && end[-1] == '/')
        end--;
    while (end > text && end[-1] != '/')
        end--;
    bool is_absolute = *text == '/';
    if (end > text) {
        g_autofree char *folders = g_strndup(text, end - text);
        struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                .resolve = RESOLVE_NO_SYMLINKS };
        int folder = (int)syscall(SYS_openat2, walk->target->folder, folders, &how, sizeof how);
        if (folder >= 0) {
            g_string_erase(walk->rest, 0, end - text);
            return !move_to(walk->target, folder);
        }
    }
    return !is_absolute || move_to(walk->target, open("/", O_PATH | O_CLOEXEC)) ? 0 : errno;
}

/* Takes the next name off the rest, and opens it if it is there. */
static int take_name(struct walk *walk, bool *is_last)
{
    struct target *target = walk->target;
    const char *start = walk->rest->str + strspn(walk->rest->str, "/");
    size_t length = strcspn(start, "/");
    if (length > NAME_MAX) {
        g_autofree char *name = g_strndup(start, length);
        return resolve_status(target->folder, name, &target->status) ? ENAMETOOLONG : errno;
    }
    snprintf(target->name, sizeof target->name, "%.*s", length ? (int)length : 1,
             length ? start : ".");
    g_string_erase(walk->rest, 0, start + length - walk->rest->str);
    *is_last = strspn(walk->rest->str, "/") == walk->rest->len;
    target->file = openat(target->folder, target->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (target->file < 0)
        return errno == ENOENT && *is_last ? 0 : errno;
    return resolve_status(target->file, "", &target->status) ? 0 : errno;
}

/* Links such as /proc/PID/fd/N lead to a file, not to their text. Only the kernel can follow one.
 */
static int jump(struct walk *walk)
{
    struct target *target = walk->target;
    int file = openat(target->folder, target->name, O_PATH | O_CLOEXEC);
    target_clear(target);
    target->file = file;
    return file >= 0 && resolve_status(file, "", &target->status) ? 0 : errno;
}

static int read_link(const struct walk *walk, bool in_procfs, char text[PATH_MAX])
{
    const struct viewpoint *view = walk->view;
    const struct target *target = walk->target;
    bool is_self = g_str_equal(target->name, "self");
    if (in_procfs && (is_self || g_str_equal(target->name, "thread-self"))) {
        long process = procfs_read_field(view->procfs, "Tgid", "%d/status", view->thread);
        snprintf(text, PATH_MAX, is_self ? "%ld" : "%ld/task/%d", process, view->thread);
        return 0;
    }
    /* Whether another user's link in a sticky folder may be followed is the kernel's to say. */
    if (target->status.stx_uid != geteuid() &&
        faccessat(target->folder, target->name, F_OK, 0) < 0 && errno == EACCES)
        return EACCES;
    ssize_t length = readlinkat(target->file, "", text, PATH_MAX - 1);
    if (length < 0)
        return errno;
    text[length] = '\0';
    return 0;
}

/* Leaves the target's file open only if the link led straight to it. */
static int follow(struct walk *walk)
{
    const struct viewpoint *view = walk->view;
    struct target *target = walk->target;
    if (++walk->symlinks > MAX_SYMLINKS)
        return ELOOP;
    bool in_procfs = is_in_procfs(target->file, &target->status);
    if ((in_procfs || view->may_follow) && !find_entry_path(view->procfs, target))
        return errno;
    if (in_procfs ? is_hidden(view->procfs, target)
                  : view->may_follow && !view->may_follow(target->path, view->data))
        return EACCES;
    if (in_procfs && strrchr(target->path, '/') != target->path + strlen("/proc"))
        return jump(walk);
    char text[PATH_MAX];
    int failure = read_link(walk, in_procfs, text);
    fd_close(&target->file);
    if (failure)
        return failure;
    g_string_prepend(walk->rest, text);
    return skip_plain_folders(walk);
}

static int walk_to_end(struct walk *walk, enum last_link last)
{
    struct target *target = walk->target;
    int failure = skip_plain_folders(walk);
    while (!failure) {
        bool is_last = false;
        if ((failure = take_name(walk, &is_last)))
            break;
        bool has_slash = walk->rest->len > 0;
        bool follows = !is_last || last == LAST_FOLLOWED || (last == LAST_KEPT && has_slash);
        if (target->file >= 0 && S_ISLNK(target->status.stx_mode) && follows &&
            ((failure = follow(walk)) || target->file < 0))
            continue;
        if (is_last) {
            g_strlcat(target->name, has_slash ? "/" : "", sizeof target->name);
            return finish(walk->view->procfs, target, last);
        }
        if (!S_ISDIR(target->status.stx_mode))
            return ENOTDIR;
        move_to(target, fd_steal(&target->file));
    }
    return failure;
}

int resolve(const struct viewpoint *view, int folder, const char *path, enum last_link last,
            struct target *target)
{
    target_clear(target);
    target->name[0] = '\0';
    target->is_unlinked = false;
    if (!path) {
        target->file = resolve_descriptor(view, folder);
        if (target->file < 0 || !resolve_status(target->file, "", &target->status))
            return errno;
        return finish(view->procfs, target, LAST_KEPT);
    }
    if (!*path)
        return ENOENT;
    if (*path != '/' && !move_to(target, resolve_descriptor(view, folder)))
        return errno;
    g_autoptr(GString) rest = g_string_new(path);
    return walk_to_end(&(struct walk){ .view = view, .target = target, .rest = rest }, last);
}
