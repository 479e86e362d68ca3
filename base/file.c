#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool read_into(GString *text, const char *path, size_t max_bytes, GError **error)
{
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_set_errno(error, "cannot open %s", path);
    struct stat status;
    bool fits = fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
                (uintmax_t)status.st_size <= max_bytes;
    while (fits) {
        char chunk[16384];
        ssize_t count = read(fd, chunk, sizeof chunk);
        if (count == 0)
            return true;
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return error_set_errno(error, "cannot read %s", path);
        fits = text->len + (size_t)count <= max_bytes;
        if (fits)
            g_string_append_len(text, chunk, count);
    }
    return error_set(error, "%s: larger than the limit of %zu bytes", path, max_bytes);
}

GString *file_read_bounded(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return read_into(text, path, max_bytes, error) ? g_steal_pointer(&text) : NULL;
}

bool file_write(const char *path, const char *text, int mode, GError **error)
{
    auto_fd fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    if (fd < 0 || !fd_write_all(fd, text, strlen(text)))
        return error_set_errno(error, "cannot write %s", path);
    return true;
}

/* Takes over folder_fd. */
static GPtrArray *list_open_folder(int folder_fd)
{
    g_autoptr(DIR) stream = folder_fd < 0 ? NULL : fdopendir(folder_fd);
    if (!stream) {
        fd_close(&folder_fd);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    return names;
}

GPtrArray *file_list(const char *folder, GError **error)
{
    GPtrArray *names = list_open_folder(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (names)
        g_ptr_array_sort(names, text_compare_indirect);
    else
        error_set_errno(error, "cannot list %s", folder);
    return names;
}

static bool remove_at(int parent_fd, const char *name)
{
    if (unlinkat(parent_fd, name, 0) == 0 || errno == ENOENT)
        return true;
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    auto_fd fd = openat(parent_fd, name, flags);
    if (fd < 0 && errno == EACCES && fchmodat(parent_fd, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0)
        fd = openat(parent_fd, name, flags);
    if (fd < 0)
        return false;
    (void)fchmod(fd, S_IRWXU);
    g_autoptr(GPtrArray) names = list_open_folder(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    for (size_t i = 0; names && i < names->len; i++) {
        if (!remove_at(fd, names->pdata[i]))
            return false;
    }
    return unlinkat(parent_fd, name, AT_REMOVEDIR) == 0;
}

bool file_remove_tree(const char *path, GError **error)
{
    return remove_at(AT_FDCWD, path) || error_set_errno(error, "cannot remove %s", path);
}

bool file_is_same(const char *left, const char *right)
{
    struct stat one, other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool path_is_within(const char *path, const char *folder)
{
    if (strcmp(folder, "/") == 0)
        return path[0] == '/';
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool path_ascend(char *path)
{
    if (path[1] == '\0')
        return false;
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
    return true;
}

/* GLib would keep two slashes at the start. */
char *path_normalise(const char *path)
{
    return g_canonicalize_filename(path + strspn(path, "/"), "/");
}
