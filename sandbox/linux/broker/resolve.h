/*
 * Following a path as the kernel would for another process. The result is held by descriptors, so
 * what is judged is what is then acted on, whatever happens to the path meanwhile.
 */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#include "sandbox/linux/broker/procfs.h"

/* What to do about a symlink at the end of the path. */
enum last_link {
    LAST_FOLLOWED,
    LAST_KEPT,  /* as with O_NOFOLLOW: a slash after it still follows it */
    LAST_ENTRY, /* the name itself is meant, as by mkdir, unlink and rename */
};

struct viewpoint {
    const struct procfs *procfs;
    pid_t thread; /* whose descriptors and "/proc/self" count, as procfs numbers it */
    /* Asked with the real path of each symlink before it is followed. May be NULL. */
    bool (*may_follow)(const char *path, void *data);
    void *data;
};

struct target {
    int folder;              /* holds the name; -1 if a descriptor led straight to the file */
    char name[NAME_MAX + 2]; /* with a slash, if the path ended with one */
    int file;                /* opened with O_PATH; -1 if the name is free */
    struct statx status;
    char path[PATH_MAX]; /* real. Of a pipe or the like, it does not start with a slash */
    bool is_unlinked;    /* the path is one that the file used to have */
};

#define TARGET_NONE                                                                                \
    {                                                                                              \
        .folder = -1, .file = -1                                                                   \
    }

/*
 * `folder` is a descriptor of the thread's, or AT_FDCWD. A NULL path means the descriptor's own
 * file. Returns 0 or an errno. The broker's own entries in /proc give EACCES.
 */
int resolve(const struct viewpoint *view, int folder, const char *path, enum last_link last,
            struct target *target);

void target_clear(struct target *target);
#define auto_target __attribute__((cleanup(target_clear))) struct target

/* Of the file that a descriptor holds, or of a name in that folder. Sets errno on failure. */
bool resolve_status(int fd, const char *name, struct statx *status);

/* Opens the thread's descriptor or working directory with O_PATH, or sets errno. */
int resolve_descriptor(const struct viewpoint *view, int fd);
