/*
 * The probe program: `probe STEP [then STEP]...` tries each step and says how it went. It knows no
 * guarantee and judges nothing. main.c and streams.c serve every platform; the other files add
 * one platform's operations each, and the Makefile picks them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "words.h"

#define MARK_BYTES (sizeof PROBE_MARK - 1)

enum {
    PAUSE_LIMIT_MS = 60 * 1000,
    EXIT_MISUSED = 2,
    /* The probe has lost step with the suite; without its last line, nothing is judged. */
    EXIT_ABANDONED = 3,
};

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
extern const struct operation stream_operations[], file_operations[], socket_operations[],
    process_operations[];
extern const struct operation *const platform_operations[];

/* The whole program, once the platform's entry point has its arguments in UTF-8. */
int probe_main(int argc, char **argv);

/* Calls step_run in a process of its own, if the platform can, and within a time limit. */
bool platform_run_apart(const struct operation *operation, char *const *arguments);

/* Runs the operation here, and reports a failure. */
bool step_run(const struct operation *operation, char *const *arguments);

/* For a step that says something by being there, such as "on-linux". */
bool do_nothing(char *const *arguments);

/* Prints one line after the probe's prefix. Returns true. */
bool say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the line that tells the suite that no step is left untried. */
void say_finished(void);

/* Prints the line that lets the suite act while the probe waits. */
void announce_waiting(void);

/* Ends the probe, saying that this platform has no such thing. */
_Noreturn void lack(const char *what);

/* Says why a step fails where no call did. Returns false. */
bool wrong(const char *what);

long long number(const char *text);

/* Writes the mark. A negative descriptor fails with errno as it is. */
bool mark(int fd);

/* Whether the next bytes to be read are the mark. */
bool expect_mark(int fd);

/* Prints all that can be read. */
bool show(int fd);
