/* A child process on the event loop, confined or not. Its output is collected as it comes. */
#pragma once

#include "core/agent/io/output.h"
#include "core/agent/io/task.h"
#include "sandbox/sandbox.h"

struct process_listener {
    /* Each may be NULL. Neither may free the process. */
    void (*printed)(void *data, const char *bytes, size_t size);
    void (*ended)(void *data);
    void *data;
};

struct process_request {
    const struct sandbox_backend *backend;
    const struct profile *profile; /* NULL: unconfined */
    struct sandbox_request launch; /* without stdio and controlling_terminal */
    bool terminal;                 /* a pty is its stdin, stdout and stderr */
    const char *input;             /* otherwise all of its stdin; NULL for /dev/null */
    bool errors_apart;             /* stderr is not mixed into output */
    struct process_listener listener;
};

typedef struct process {
    struct output output, errors;
    bool ended;    /* it has exited, its output is in, and its process group is gone */
    int exit_code; /* once ended; 128 + N after signal N */
    struct sandbox_process *child;
    struct process_streams *streams; /* private */
} process;

/* NULL means that nothing has run. */
process *process_start(struct event_base *loop, const struct process_request *request,
                       GError **error);

/* Whether the process ended before the deadline or the task's cancellation. */
bool process_wait(process *process, struct task *task, gint64 deadline);

/* Types on its terminal. */
bool process_write(process *process, const char *bytes, size_t size, GError **error);

/* Ends it now, if it has not ended. */
void process_kill(process *process);

/* Kills it first, without telling the listener. */
void process_free(process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(process, process_free)
