#include "sandbox/scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/glob.h"

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
    FOLDERS_WORTH_HELP = 32,
    MAX_THREADS = 8
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

struct scan *scan_new(const char *root, unsigned max_depth)
{
    struct scan *scan = g_new0(struct scan, 1);
    scan->root = g_strdup(root);
    scan->max_depth = max_depth;
    scan->patterns = g_ptr_array_new_with_free_func(g_free);
    scan->matches = g_ptr_array_new_with_free_func(g_free);
    return scan;
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    g_free(scan->root);
    g_free(scan->real_root);
    g_ptr_array_unref(scan->patterns);
    g_ptr_array_unref(scan->matches);
    g_free(scan);
}

static bool any_pattern(const struct scan *scan, bool (*test)(const char *, const char *),
                        const char *path)
{
    for (size_t i = 0; i < scan->patterns->len; i++) {
        if (test(scan->patterns->pdata[i], path))
            return true;
    }
    return false;
}

static unsigned depth_of(const char *path)
{
    unsigned depth = 1;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

bool scan_matches(const struct scan *scan, const char *path)
{
    return any_pattern(scan, path_glob_match, path) &&
           (scan->max_depth == 0 || depth_of(path) <= scan->max_depth);
}

static bool scan_enters(const struct scan *scan, const char *folder)
{
    return (scan->max_depth == 0 || depth_of(folder) < scan->max_depth) &&
           any_pattern(scan, glob_may_match_under, folder);
}

/* A queue of folders, which helper threads join in on once it is long. */
struct work {
    struct scan *scan;
    int root;
    GPtrArray *queue;
    GMutex lock;
    GCond progress;
    size_t taken, done;
    GError *error;
};

/* What one folder holds, before it is merged under the lock. */
struct listing {
    GPtrArray *matches, *folders;
    GString *path;
};

static bool is_gone(int cause)
{
    return cause == ENOENT || cause == ENOTDIR || cause == ELOOP;
}

static bool fail(const struct scan *scan, const char *folder, GError **error)
{
    return error_set_errno(error, "cannot search %s/%s for deny globs", scan->root, folder);
}

static bool list(const struct work *work, const char *folder, struct listing *found, GError **error)
{
    const struct scan *scan = work->scan;
    if (depth_of(folder) >= SCAN_MAX_DEPTH)
        return error_set(error, "folders under %s nest deeper than %d; set glob_scan_max_depth",
                         scan->root, SCAN_MAX_DEPTH);
    auto_fd fd = openat(work->root, *folder ? folder : ".", FOLDER_FLAGS | O_NOFOLLOW);
    if (fd < 0 && errno == EACCES)
        g_ptr_array_add(found->matches, g_strdup(folder));
    if (fd < 0)
        return errno == EACCES || is_gone(errno) || fail(scan, folder, error);
    g_autoptr(DIR) entries = fdopendir(fd);
    if (!entries)
        return fail(scan, folder, error);
    fd_steal(&fd);

    GString *path = g_string_append(g_string_assign(found->path, folder), *folder ? "/" : "");
    size_t length = path->len;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(entries))) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        g_string_append(g_string_truncate(path, length), entry->d_name);
        bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        if (scan_matches(scan, path->str))
            g_ptr_array_add(found->matches, g_strdup(path->str));
        else if (may_be_folder && scan_enters(scan, path->str))
            g_ptr_array_add(found->folders, g_strdup(path->str));
    }
    return errno == 0 || fail(scan, folder, error);
}

static void move_all(GPtrArray *to, GPtrArray *from)
{
    g_ptr_array_extend(to, from, NULL, NULL);
    g_ptr_array_set_size(from, 0);
}

/* Lists folders until none is left, or until more than `enough` are waiting. */
static void list_waiting(struct work *work, size_t enough)
{
    struct scan *scan = work->scan;
    g_autoptr(GPtrArray) matches = g_ptr_array_new(), folders = g_ptr_array_new();
    g_autoptr(GString) path = g_string_new(NULL);
    g_mutex_lock(&work->lock);
    while (!work->error && scan->matches->len <= SCAN_MAX_MATCHES &&
           work->done < work->queue->len && work->queue->len - work->taken <= enough) {
        if (work->taken == work->queue->len) {
            g_cond_wait(&work->progress, &work->lock);
            continue;
        }
        const char *folder = work->queue->pdata[work->taken++];
        g_mutex_unlock(&work->lock);
        g_autoptr(GError) error = NULL;
        struct listing found = { matches, folders, path };
        list(work, folder, &found, &error);
        g_mutex_lock(&work->lock);
        move_all(scan->matches, matches);
        move_all(work->queue, folders);
        if (!work->error)
            work->error = g_steal_pointer(&error);
        work->done++;
        g_cond_broadcast(&work->progress);
    }
    g_mutex_unlock(&work->lock);
}

static void *help(void *work)
{
    list_waiting(work, SIZE_MAX);
    return NULL;
}

/* The helpers are gone again before the launch, which needs a process with one thread. */
static void list_all(struct work *work)
{
    list_waiting(work, FOLDERS_WORTH_HELP);
    GThread *helpers[MAX_THREADS - 1] = { NULL };
    size_t wanted = work->done < work->queue->len ? g_get_num_processors() - 1 : 0;
    for (size_t i = 0; i < MIN(wanted, G_N_ELEMENTS(helpers)); i++)
        helpers[i] = g_thread_try_new("scan", help, work, NULL);
    help(work);
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        if (helpers[i])
            g_thread_join(helpers[i]);
    }
}

bool scan_run(struct scan *scan, GError **error)
{
    auto_fd root = open(scan->root, FOLDER_FLAGS);
    if (root < 0 && errno == EACCES)
        g_ptr_array_add(scan->matches, g_strdup(""));
    if (root < 0)
        return errno == EACCES || is_gone(errno) || fail(scan, "", error);

    g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
    struct work work = { .scan = scan, .root = root, .queue = queue };
    g_mutex_init(&work.lock);
    g_cond_init(&work.progress);
    g_ptr_array_add(queue, g_strdup(""));
    list_all(&work);
    g_mutex_clear(&work.lock);
    g_cond_clear(&work.progress);
    if (work.error) {
        g_propagate_error(error, work.error);
        return false;
    }
    return scan->matches->len <= SCAN_MAX_MATCHES ||
           error_set(error,
                     "the deny globs under %s match more than %d paths; deny their folder, narrow "
                     "the globs or set glob_scan_max_depth",
                     scan->root, SCAN_MAX_MATCHES);
}
