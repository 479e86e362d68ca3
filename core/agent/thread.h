/* A thread: one conversation, with the configuration and rules that were in force at its start. */
#pragma once

#include "core/agent/grant.h"
#include "core/approval/question.h"

typedef struct thread {
    struct engine *engine;
    char *id;
    config *config;
    struct ruleset *rules;
    json_t *history; /* the model's input so far */
    GHashTable *approvals;
    struct grant *grant; /* what request_permissions has obtained for the session */
    GPtrArray *commands; /* of struct command: those that outlived their call */
    int last_session_id;
    struct turn *turn;    /* the one in progress, or NULL */
    bool closed;          /* it is freed when that turn ends */
    size_t warnings_sent; /* of config->warnings */
} thread;

/* The result of thread/start. */
json_t *thread_describe(const thread *thread);

/* Tells the client of the configuration's warnings that it has not yet had. */
void thread_send_warnings(thread *thread);

void thread_warn(const thread *thread, const char *message);
