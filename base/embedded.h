/* Files compiled into the program, so that it runs with the checkout gone. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; /* from the top of the source tree, as in "cases/axes/policy.toml" */
    const char *text; /* followed by a NUL */
    size_t size;
};

/* Sorted by path; the last entry's path is NULL. */
extern const struct embedded_file embedded_files[];

/* NULL if there is no such file. */
const struct embedded_file *embedded_find(const char *path);
