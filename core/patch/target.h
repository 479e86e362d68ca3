/* Reaching a patch's files by descriptor, so that a link swapped in meanwhile is not followed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

enum {
    TARGET_MAX_BYTES = 256 * 1024 * 1024
};

struct target {
    const char *path;           /* absolute and normalised */
    const char *no_links_below; /* as in struct patch_options */
};

/* All of these set errno on failure: ELOOP for a link that may not be followed. */

/* Of the name itself, which may be a link. */
bool target_lstat(struct target target, struct stat *status);

/* Only a regular file is read or written. */
GString *target_read(struct target target, struct stat *status);

/* status gets the file that would be overwritten; st_nlink is 0 if there is none. */
bool target_may_write(struct target target, struct stat *status);
bool target_may_remove(struct target target);

/* Creates the folders on the way. The mode is for a new file. */
bool target_write(struct target target, const GString *content, mode_t mode);
bool target_remove(struct target target);
