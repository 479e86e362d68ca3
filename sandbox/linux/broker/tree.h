/* Walking all that a folder holds, without following symlinks; and sets of files by identity. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

enum tree_step {
    TREE_STOP,
    TREE_SKIP, /* do not enter this folder */
    TREE_GO_ON,
};

struct tree_entry {
    const char *path, *name;
    int folder; /* holds the name */
    bool is_folder;
};

typedef enum tree_step tree_visitor(const struct tree_entry *entry, void *data);

/* False if the visitor stopped it. *is_whole is cleared if some folder could not be listed. */
bool tree_walk(const char *folder, tree_visitor *visit, void *data, bool *is_whole);

/* A table by file, whatever its name. It frees its values with g_free. */
GHashTable *file_table_new(void);
void *file_table_lookup(GHashTable *table, const struct statx *status);
void file_table_insert(GHashTable *table, const struct statx *status, void *value);
bool file_table_contains(GHashTable *table, const struct statx *status);
void file_table_remove(GHashTable *table, const struct statx *status);
