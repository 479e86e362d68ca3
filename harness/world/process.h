/* Starting a process in a world. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct process_spec {
    const char *const *argv; /* argv[0] is a path */
    const char *const *environment;
    const char *folder;
    int stdio[3]; /* -1 for /dev/null */
};

/* The process leads a new session and starts with default signal handling. -1 on an error. */
pid_t process_start(const struct process_spec *spec, GError **error);

/* Reaps the process and gives its wait status, unless it outlives the time-out. */
bool process_wait(pid_t pid, unsigned timeout_ms, int *status);
