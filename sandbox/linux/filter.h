/* The seccomp filter: what namespaces and Landlock leave open on a given kernel. */
#pragma once

#include <glib.h>
#include <linux/filter.h>
#include <stdbool.h>

/* Groups of calls to refuse, beyond those that no confined command may make. */
enum filter_group {
    FILTER_UNIX_SOCKETS = 1 << 0, /* all but connected pairs */
    FILTER_IP_SOCKETS = 1 << 1,
    FILTER_METADATA = 1 << 2, /* modes, owners, times and attributes of files */
    FILTER_OTHER_PROCESSES = 1 << 3,
    FILTER_SIGNALS = 1 << 4,
    FILTER_TRUNCATION = 1 << 5,
    FILTER_CHECKPOINT = 1 << 6, /* alone: a filter that refuses nothing, for watcher.h */
};

enum {
    FILTER_MAX_LENGTH = 512
};

struct filter {
    unsigned short length;
    struct sock_filter code[FILTER_MAX_LENGTH];
};

/* Compiled once for each set of groups, and kept for the life of the process. */
const struct filter *filter_compile(unsigned groups, GError **error);

/* Appends what the filter refuses, as one line without its end. */
void filter_describe(unsigned groups, GString *text);
