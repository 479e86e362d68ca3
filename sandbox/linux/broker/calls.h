/* The system calls that the broker takes over, and what their arguments mean. Pure. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum operation {
    OPERATION_UNKNOWN,
    OPERATION_OPEN,
    OPERATION_MKDIR,
    OPERATION_MKNOD,
    OPERATION_SYMLINK,
    OPERATION_LINK,
    OPERATION_UNLINK,
    OPERATION_RENAME,
    OPERATION_TRUNCATE,
    OPERATION_CHMOD,
    OPERATION_CHOWN,
    OPERATION_UTIME,
    OPERATION_UTIMES,
    OPERATION_UTIMENS,
    OPERATION_SETXATTR,
    OPERATION_REMOVEXATTR,
    /* These change no file, and are handed over only as the backend and the plan need. */
    OPERATION_ACCESS,
    OPERATION_SIGNAL,
    OPERATION_SOCKET,
    OPERATION_BIND,
    OPERATION_LISTEN,
    OPERATION_CONNECT,
    OPERATION_SENDTO,
};

struct call_path {
    int folder;       /* a descriptor of the caller's, or AT_FDCWD */
    uint64_t address; /* of the text, in the caller's memory */
    bool is_absent;   /* the descriptor is the file itself */
};

struct call {
    enum operation operation;
    struct call_path paths[2];
    size_t path_count;
    int flags;          /* as for the newest call of the kind: O_*, AT_* or RENAME_* */
    uint64_t values[4]; /* the other arguments, in order */
};

struct call call_decode(const struct seccomp_data *data);

/* The number of each call that opens or changes a file, and then -1. */
int call_number_at(size_t index);
