/*
 * The probe program: `probe STEP [then STEP]...` tries each step and says how it went. It knows no
 * guarantee and judges nothing. main.c needs ISO C alone; the other files add one platform's
 * operations each, and the Makefile picks them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "words.h"

#define MARK_BYTES (sizeof PROBE_MARK - 1)

enum placement {
    APART,     /* in a child, so that a filter that kills does not hide the later steps */
    IN_PLACE,  /* changes the probe's own process */
    REHEARSED, /* in place, but only once a child has survived it */
};

struct operation {
    const char *name;
    size_t least_arguments;
    /* The list ends with NULL. False leaves the cause in errno, or 0 if it has been said. */
    bool (*run)(char *const *arguments);
    enum placement placement;
};

/* Each table ends with a NULL name, and the platform's list of tables with NULL. */
extern const struct operation file_operations[], socket_operations[], process_operations[],
    linux_operations[];
extern const struct operation *const platform_operations[];

/* Calls step_run in a process of its own, if the platform can, and within a time limit. */
bool platform_run_apart(const struct operation *operation, char *const *arguments);

/* Runs the operation here, and reports a failure. */
bool step_run(const struct operation *operation, char *const *arguments);

/* Prints one line after the probe's prefix. Returns true. */
bool say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the line that tells the suite that no step is left untried. */
void say_finished(void);

/* Says why a step fails where no call did. Returns false. */
bool wrong(const char *what);

long long number(const char *text);

/* Writes the mark. A negative descriptor fails with errno as it is. */
bool mark(int fd);

/* Whether the next bytes to be read are the mark. */
bool expect_mark(int fd);

/* Prints all that can be read. */
bool show(int fd);
