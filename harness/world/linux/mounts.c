#include "harness/world/linux/mounts.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"

enum {
    EXPOSE_MAX_ENTRIES = 20000,
    EXPOSE_MAX_COPIED_BYTES = 1024 * 1024 * 1024,
};

struct allowance {
    size_t entries;
    off_t bytes;
};

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0755) == 0 ||
           error_set_errno(error, "cannot create %s", path);
}

static bool make_parent(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return make_folder(parent, error);
}

bool mounts_add(const char *type, const char *target, const char *options, GError **error)
{
    return make_folder(target, error) &&
           (mount(type, target, type, MS_NOSUID, options) == 0 ||
            error_set_errno(error, "cannot mount a fresh %s", target));
}

/* In a user namespace the kernel refuses one that treats access times otherwise. */
bool mounts_add_proc(const char *known, GError **error)
{
    struct statvfs status = { .f_flag = ST_RELATIME };
    statvfs(known, &status);
    unsigned long times = (status.f_flag & ST_NODIRATIME ? MS_NODIRATIME : 0) |
                          (status.f_flag & ST_NOATIME    ? MS_NOATIME
                           : status.f_flag & ST_RELATIME ? MS_RELATIME
                                                         : MS_STRICTATIME);
    return make_folder("/proc", error) &&
           (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC | times, NULL) == 0 ||
            error_set_errno(error, "cannot mount a fresh /proc"));
}

bool mounts_bind(const char *source, const char *target, GError **error)
{
    if (access(target, F_OK) != 0) {
        bool made = g_file_test(source, G_FILE_TEST_IS_DIR)
                        ? make_folder(target, error)
                        : make_parent(target, error) && file_write(target, "", 0644, error);
        if (!made)
            return false;
    }
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0 ||
           error_set_errno(error, "cannot mount %s", target);
}

static bool copy_file(const char *source, const char *target, const struct stat *status,
                      GError **error)
{
    auto_fd from = open(source, O_RDONLY | O_CLOEXEC);
    auto_fd to =
        open(target, O_WRONLY | O_CREAT | O_CLOEXEC, status->st_mode & S_IXUSR ? 0755 : 0644);
    ssize_t count = -1;
    while (from >= 0 && to >= 0 && (count = sendfile(to, from, NULL, EXPOSE_MAX_COPIED_BYTES)) > 0)
        continue;
    return count == 0 || error_set_errno(error, "cannot copy %s", target);
}

/* What only its owner may read is rebuilt with open modes; the rest is mounted as it is. */
static bool expose_to_stranger(const char *path, struct allowance *left, GError **error)
{
    g_autofree char *source = g_strconcat(HOST, path, NULL);
    struct stat status;
    if (lstat(source, &status) != 0)
        return true; /* it went away meanwhile */
    if (left->entries-- == 0)
        return error_set(error, "too many files near %s are private; run chmod -R o+rX there",
                         path);

    if (S_ISLNK(status.st_mode)) {
        g_autofree char *link = g_file_read_link(source, error);
        return link && (symlink(link, path) == 0 || errno == EEXIST ||
                        error_set_errno(error, "cannot link %s", path));
    }
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return true;
    if ((status.st_mode & S_IROTH) && (!(status.st_mode & S_IXUSR) || (status.st_mode & S_IXOTH)))
        return mounts_bind(source, path, error);
    if (S_ISREG(status.st_mode)) {
        left->bytes -= status.st_size;
        if (left->bytes < 0)
            return error_set(error, "%s is private and too large to copy; run chmod o+rX on it",
                             path);
        return copy_file(source, path, &status, error);
    }

    g_autoptr(GPtrArray) names = file_list(source, error);
    if (!names || !make_folder(path, error))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        if (!expose_to_stranger(inner, left, error))
            return false;
    }
    return true;
}

bool mounts_expose(const char *path, bool for_stranger, GError **error)
{
    g_autofree char *source = g_strconcat(HOST, path, NULL);
    if (!for_stranger)
        return mounts_bind(source, path, error);
    struct allowance left = { EXPOSE_MAX_ENTRIES, EXPOSE_MAX_COPIED_BYTES };
    return make_parent(path, error) && expose_to_stranger(path, &left, error);
}
