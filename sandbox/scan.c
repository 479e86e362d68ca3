#include "sandbox/scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/glob.h"

struct scan {
    const char *root;
    const GPtrArray *patterns;
    unsigned max_depth;
    GString *path; /* relative to the root */
    GPtrArray *matches;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool any_pattern(const struct scan *scan, bool (*test)(const char *, const char *))
{
    for (size_t i = 0; i < scan->patterns->len; i++) {
        if (test(scan->patterns->pdata[i], scan->path->str))
            return true;
    }
    return false;
}

static bool add_match(struct scan *scan, GError **error)
{
    if (scan->matches->len == SCAN_MAX_MATCHES)
        return error_set(error,
                         "the deny globs under %s match more than %d paths; deny their folder, "
                         "narrow the globs or set glob_scan_max_depth",
                         scan->root, SCAN_MAX_MATCHES);
    g_ptr_array_add(scan->matches, g_strdup(scan->path->str));
    return true;
}

static bool fail(const struct scan *scan, GError **error)
{
    return error_set_errno(error, "cannot search %s/%s for deny globs", scan->root,
                           scan->path->str);
}

static bool enter(struct scan *scan, int parent, const char *name, unsigned depth, GError **error);

static bool visit(struct scan *scan, int parent, const struct dirent *entry, unsigned depth,
                  GError **error)
{
    if (any_pattern(scan, glob_matches))
        return add_match(scan, error);
    bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    if (!may_be_folder || depth == scan->max_depth || !any_pattern(scan, glob_may_match_under))
        return true;
    if (depth == SCAN_MAX_DEPTH)
        return error_set(error, "folders under %s nest deeper than %d; set glob_scan_max_depth",
                         scan->root, SCAN_MAX_DEPTH);
    return enter(scan, parent, entry->d_name, depth + 1, error);
}

static bool enter(struct scan *scan, int parent, const char *name, unsigned depth, GError **error)
{
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (depth > 1 ? O_NOFOLLOW : 0);
    auto_fd fd = openat(parent, name, flags);
    if (fd < 0 && errno == EACCES)
        return add_match(scan, error);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || fail(scan, error);
    g_autoptr(DIR) folder = fdopendir(fd);
    if (!folder)
        return fail(scan, error);
    int at = fd_steal(&fd);

    size_t length = scan->path->len;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(folder))) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (length > 0)
            g_string_append_c(scan->path, '/');
        g_string_append(scan->path, entry->d_name);
        if (!visit(scan, at, entry, depth, error))
            return false;
        g_string_truncate(scan->path, length);
    }
    return errno == 0 || fail(scan, error);
}

GPtrArray *scan_folder(const char *folder, const GPtrArray *patterns, unsigned max_depth,
                       GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    struct scan scan = { folder, patterns, max_depth, path, matches };
    return enter(&scan, AT_FDCWD, folder, 1, error) ? g_steal_pointer(&matches) : NULL;
}
