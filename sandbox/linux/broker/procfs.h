/* The broker's way into /proc, by a descriptor, since the plan may cover the path. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct procfs {
    int root;
    dev_t device;
    bool is_foreign; /* it is the host's, and numbers processes otherwise than we do */
    pid_t hidden[2]; /* processes that have the broker's memory, as it numbers them */
};

/* `keeper` is another process that shares our memory, or 0. Sets errno on failure. */
bool procfs_init(struct procfs *procfs, int root, pid_t keeper);

/* A path from the root to what one of our own descriptors holds. */
struct procfs_link {
    char text[32];
};
struct procfs_link procfs_link_to(int fd);

/* The real path of what our descriptor holds. Sets errno on failure. */
bool procfs_path_of(const struct procfs *procfs, int fd, char path[PATH_MAX]);

/* The number after "KEY:" in a file such as "12/status", in octal if it starts with 0; or -1. */
long procfs_read_field(const struct procfs *procfs, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
