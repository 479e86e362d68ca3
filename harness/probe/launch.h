/* A process that the suite starts as a shell would, and what it prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct launch_spec {
    const char *const *argv; /* argv[0] is a path; a program that cannot be run exits with 127 */
    const char *const *environment;
    const char *folder;
    int input_fd;              /* 0 for /dev/null */
    int leaked_fd;             /* left open as descriptors 9 and 100; 0 for none */
    pid_t group;               /* a process group to join; 0 for a new one */
    bool on_terminal;          /* the input becomes its controlling terminal */
    const char *const *faults; /* what is wrong with its host; may be NULL */
};

enum {
    SHELL_SIGNAL_BASE = 128 /* a shell reports signal N as this plus N */
};

enum stream {
    STREAM_OUT,
    STREAM_ERROR,
    STREAMS,
};

typedef struct launch {
    pid_t pid;
    bool exited;
    int status; /* a wait status, once it has exited */
    GString *printed[STREAMS];
    int fds[STREAMS]; /* private */
} launch;

launch *launch_start(const struct launch_spec *spec, GError **error);

/* Ends nothing: that is left to world_end_processes. */
void launch_free(launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(launch, launch_free)

bool launch_printed(const launch *launch, enum stream stream, const char *text);

/* Waits for the text on stdout, which a child may print after the process itself has exited. */
bool launch_await_text(launch *launch, const char *text, unsigned timeout_ms);

bool launch_await_exit(launch *launch, unsigned timeout_ms);

/* "exit 1: the first lines of stderr" */
char *launch_describe_end(const launch *launch);
