#include "sandbox/linux/broker/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/fd.h"
#include "sandbox/linux/launch.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool is_folder(int folder, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
           S_ISDIR(status.st_mode);
}

/* Adds the folders to enter to `waiting`. */
static bool list(const char *folder, GPtrArray *waiting, tree_visitor *visit, void *data,
                 bool *is_whole)
{
    auto_fd fd = launch_open_real(folder, O_RDONLY | O_DIRECTORY);
    g_autoptr(DIR) entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        *is_whole = false;
        return true;
    }
    int held = fd_steal(&fd);
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(entries))) {
        if (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, ".."))
            continue;
        g_autofree char *path = g_build_path("/", folder, entry->d_name, NULL);
        const struct tree_entry found = { path, entry->d_name, held, is_folder(held, entry) };
        enum tree_step step = visit(&found, data);
        if (step == TREE_STOP)
            return false;
        if (step == TREE_GO_ON && found.is_folder)
            g_ptr_array_add(waiting, g_steal_pointer(&path));
    }
    *is_whole &= errno == 0;
    return true;
}

bool tree_walk(const char *folder, tree_visitor *visit, void *data, bool *is_whole)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(waiting, g_strdup(folder));
    while (waiting->len > 0) {
        g_autofree char *next = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (!list(next, waiting, visit, data, is_whole))
            return false;
    }
    return true;
}

/* Inode numbers are used again at once, so the time of birth is part of it where one is kept. */
struct file_id {
    guint64 device, inode, birth_ns;
};

/* A terminal has no time of birth, but its status does not change either. */
static struct file_id file_id_of(const struct statx *status)
{
    struct statx_timestamp birth = { 0 };
    if (status->stx_mask & STATX_BTIME)
        birth = status->stx_btime;
    else if (S_ISCHR(status->stx_mode))
        birth = status->stx_ctime;
    return (struct file_id){ makedev(status->stx_dev_major, status->stx_dev_minor), status->stx_ino,
                             (guint64)birth.tv_sec * 1000000000 + birth.tv_nsec };
}

static guint hash_id(const void *id)
{
    return g_int64_hash(&((const struct file_id *)id)->inode);
}

static gboolean is_same_id(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct file_id)) == 0;
}

GHashTable *file_table_new(void)
{
    return g_hash_table_new_full(hash_id, is_same_id, g_free, g_free);
}

void *file_table_lookup(GHashTable *table, const struct statx *status)
{
    struct file_id id = file_id_of(status);
    return g_hash_table_lookup(table, &id);
}

void file_table_insert(GHashTable *table, const struct statx *status, void *value)
{
    struct file_id id = file_id_of(status);
    g_hash_table_insert(table, g_memdup2(&id, sizeof id), value);
}

bool file_table_contains(GHashTable *table, const struct statx *status)
{
    struct file_id id = file_id_of(status);
    return g_hash_table_contains(table, &id);
}

void file_table_remove(GHashTable *table, const struct statx *status)
{
    struct file_id id = file_id_of(status);
    g_hash_table_remove(table, &id);
}
