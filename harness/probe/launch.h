/* A process that the suite starts as a shell would, and what it prints. */
#pragma once

#include "harness/world/process.h"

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

/* Starts it as a job, and keeps its output. An input of 0 is /dev/null. */
launch *launch_start(struct process_spec spec, GError **error);

/* Ends nothing: that is left to world_end_processes. */
void launch_free(launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(launch, launch_free)

bool launch_printed(const launch *launch, enum stream stream, const char *text);

/* Waits for the text on stdout, which a child may print after the process itself has exited. */
bool launch_await_text(launch *launch, const char *text, unsigned timeout_ms);

bool launch_await_exit(launch *launch, unsigned timeout_ms);

/* "exit 1: the first lines of stderr" */
char *launch_describe_end(const launch *launch);
