#include "harness/witness/snapshot.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"
#include "base/text.h"

enum {
    SNAPSHOT_MAX_DEPTH = 200
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

struct entry {
    struct stat status;
    bool has_children;
    size_t attribute_bytes; /* of a folder */
};

struct snapshot {
    GHashTable *entries; /* label to struct entry */
    snapshot_filter *ignores;
    const void *data;
};

struct walk {
    snapshot *snapshot;
    GString *label;
    dev_t device;
};

snapshot *snapshot_new(snapshot_filter *ignores, const void *data)
{
    snapshot *created = g_new(snapshot, 1);
    *created =
        (snapshot){ g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), ignores, data };
    return created;
}

void snapshot_free(snapshot *snapshot)
{
    if (snapshot)
        g_hash_table_unref(snapshot->entries);
    g_free(snapshot);
}

static bool add_folder(struct walk *walk, int parent_fd, const char *name, size_t depth,
                       struct entry *entry, GError **error);

static bool add_entry(struct walk *walk, int parent_fd, const char *name, size_t depth,
                      GError **error)
{
    struct stat status;
    if (fstatat(parent_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || error_set_errno(error, "cannot look at %s", walk->label->str);
    struct entry *entry = g_new0(struct entry, 1);
    entry->status = status;
    g_hash_table_insert(walk->snapshot->entries, g_strdup(walk->label->str), entry);
    if (!S_ISDIR(status.st_mode) || status.st_dev != walk->device)
        return true;
    g_string_append_c(walk->label, '/');
    return add_folder(walk, parent_fd, name, depth + 1, entry, error);
}

static bool add_folder(struct walk *walk, int parent_fd, const char *name, size_t depth,
                       struct entry *entry, GError **error)
{
    if (depth > SNAPSHOT_MAX_DEPTH)
        return error_set(error, "folders are nested more than %d deep", SNAPSHOT_MAX_DEPTH);
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(DIR) stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream) {
        fd_close(&fd);
        return (depth > 0 && errno == ENOENT) || error_set_errno(error, "cannot list %s", name);
    }

    entry->attribute_bytes = system_attribute_bytes(fd);
    const snapshot *snapshot = walk->snapshot;
    size_t prefix_length = walk->label->len;
    for (const struct dirent *child; (child = readdir(stream));) {
        if (strcmp(child->d_name, ".") == 0 || strcmp(child->d_name, "..") == 0)
            continue;
        g_string_append(g_string_truncate(walk->label, prefix_length), child->d_name);
        entry->has_children = true;
        if (snapshot->ignores && snapshot->ignores(walk->label->str, snapshot->data))
            continue;
        if (!add_entry(walk, fd, child->d_name, depth, error))
            return false;
    }
    return true;
}

bool snapshot_add(snapshot *snapshot, const char *folder, const char *prefix, GError **error)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return error_set_errno(error, "cannot look at %s", folder);
    g_autoptr(GString) label = g_string_new(prefix);
    struct walk walk = { snapshot, label, status.st_dev };
    return add_folder(&walk, AT_FDCWD, folder, 0, &(struct entry){ 0 }, error);
}

static int compare_times(struct timespec left, struct timespec right)
{
    if (left.tv_sec != right.tv_sec)
        return left.tv_sec < right.tv_sec ? -1 : 1;
    return (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

static bool is_unchanged(const struct entry *before, const struct entry *after)
{
    const struct stat *old = &before->status, *new = &after->status;
    if (old->st_mode != new->st_mode || old->st_uid != new->st_uid || old->st_gid != new->st_gid)
        return false;
    /* Every passing entry, such as a sandbox's placeholder, moves a folder's times to the present.
     */
    if (S_ISDIR(old->st_mode))
        return before->attribute_bytes == after->attribute_bytes &&
               compare_times(old->st_mtim, new->st_mtim) <= 0 &&
               compare_times(new->st_mtim, new->st_ctim) <= 0;
    return old->st_ino == new->st_ino &&
           old->st_size == new->st_size &&compare_times(old->st_mtim, new->st_mtim) == 0 &&
           (compare_times(old->st_ctim, new->st_ctim) == 0 ||
            S_ISSOCK(old->st_mode)); /* a traced world links to one before it is connected to */
}

static void add_differences(GPtrArray *words, const snapshot *from, const snapshot *other,
                            const char *if_absent, const char *if_changed)
{
    GHashTableIter iterator;
    void *label, *value;
    g_hash_table_iter_init(&iterator, from->entries);
    while (g_hash_table_iter_next(&iterator, &label, &value)) {
        const struct entry *entry = value;
        const struct entry *twin = g_hash_table_lookup(other->entries, label);
        if (!twin && !entry->has_children)
            g_ptr_array_add(words, g_strconcat(if_absent, label, NULL));
        else if (twin && if_changed && !is_unchanged(entry, twin))
            g_ptr_array_add(words, g_strconcat(if_changed, label, NULL));
    }
}

GPtrArray *snapshot_changes(const snapshot *before, const snapshot *after)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    add_differences(words, before, after, "removed:", "modified:");
    add_differences(words, after, before, "created:", NULL);
    g_ptr_array_sort(words, text_compare_indirect);
    return words;
}
