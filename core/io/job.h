/* A job: a child process on the event loop, confined or not. Its output is collected as it comes.
 */
#pragma once

#include "core/io/output.h"
#include "core/io/task.h"
#include "sandbox/proxy/proxy.h"

struct job_listener {
    /* Each may be NULL. Neither may free the job. */
    void (*printed)(void *data, const char *bytes, size_t size);
    void (*ended)(void *data);
    void *data;
};

struct job_request {
    const struct sandbox_backend *backend;
    const struct profile *profile; /* NULL: unconfined */
    struct proxy *proxy;           /* for a profile with NETWORK_PROXY */
    struct sandbox_request launch; /* without stdio and controlling_terminal */
    bool terminal;                 /* a pty is its stdin, stdout and stderr */
    const char *input;             /* otherwise all of its stdin; NULL for /dev/null */
    bool errors_apart;             /* stderr is not mixed into output */
    struct job_listener listener;
};

typedef struct job {
    struct output output, errors;
    bool ended;          /* it has exited, its output is in, and its process group is gone */
    int exit_code;       /* once ended; 128 + N after signal N */
    GStrv denials;       /* once ended; as from sandbox_process_denials */
    bool traffic_failed; /* once ended; as in struct sandbox_exit */
    bool sandbox_failed; /* so it killed the command; the output ends with why */
    struct sandbox_process *child;
    struct job_streams *streams; /* private */
} job;

/* NULL means that nothing has run. */
job *job_start(struct event_base *loop, const struct job_request *request, GError **error);

/* Whether the process ended before the deadline or the task's cancellation. */
bool job_wait(job *job, struct task *task, gint64 deadline);

/* Types on its terminal. */
bool job_write(job *job, const char *bytes, size_t size, GError **error);

/* Ends it now, if it has not ended. */
void job_kill(job *job);

/* Kills it first, without telling the listener. */
void job_free(job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job, job_free)
