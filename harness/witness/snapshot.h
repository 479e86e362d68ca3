/* The state of some file trees at one moment, and the effect words for what changed since. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct snapshot snapshot;

/* Whether an entry, given by its label, is left out with all that it holds. */
typedef bool snapshot_filter(const char *label, const void *data);

/* The filter may be NULL. */
snapshot *snapshot_new(snapshot_filter *ignores, const void *data);
void snapshot_free(snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(snapshot, snapshot_free)

/*
 * Adds what the folder holds, labelled by the prefix and the path below the folder. Follows no
 * link and enters no other file system. Fails on anything that it cannot look into.
 */
bool snapshot_add(snapshot *snapshot, const char *folder, const char *prefix, GError **error);

/*
 * Sorted "created:LABEL", "removed:LABEL" and "modified:LABEL" words. A folder that came or went
 * is named only if it was empty. A change of content, mode, owner, times or attributes all count.
 */
GPtrArray *snapshot_changes(const snapshot *before, const snapshot *after);
