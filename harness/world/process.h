/* Starting a process in a world: an agent, a sandbox's launcher, or a helper. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct process_spec {
    const char *const *argv; /* argv[0] is a path */
    const char *const *environment;
    const char *folder;
    int stdio[3]; /* -1 for /dev/null */
    /* The rest may be left zero. */
    const char *const *faults; /* what is wrong with its host; see host_fault_impose */
    bool own_user_namespace;   /* so that a fault's limits do not bind the rest of the world */
    /* As a shell's job: it leads no session, and a program that cannot be run exits with 127. */
    bool as_job;
    pid_t group;      /* for a job, a process group to join; 0 for a new one */
    bool on_terminal; /* it leads a session whose controlling terminal is its input */
    int leaked_fd;    /* left open as descriptors 9 and 100 */
};

/* The process leads a new session and starts with default signal handling. -1 on an error. */
pid_t process_start(const struct process_spec *spec, GError **error);

/* Reaps the process and gives its wait status, unless it outlives the time-out. */
bool process_wait(pid_t pid, unsigned timeout_ms, int *status);
