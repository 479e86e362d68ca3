/* A turn in progress, as its tools see it: its profile, its questions and its side tasks. */
#pragma once

#include "core/agent/thread.h"

struct turn {
    thread *thread;
    char *id;
    struct task *task;
    json_t *input;
    struct approval_context approvals;
    struct grant *grant; /* what request_permissions has obtained for this turn */
    GList *side_tasks;
};

/* Kills the command that it waits for, withdraws its questions, and ends it as interrupted. */
void turn_interrupt(struct turn *turn);

/* The protocol's Turn. failure may be NULL. */
json_t *turn_describe(const struct turn *turn, const char *status, const char *failure);

/* The profile for a command of this turn: the thread's, widened by the grants obtained so far. */
struct profile *turn_profile(const struct turn *turn);

/*
 * Runs body beside the turn, for a question that comes up while a command runs, such as one about
 * the network. Such a task is cancelled when the turn ends, and the turn outlives it.
 */
bool turn_start_side_task(struct turn *turn, task_body *body, void *data, GError **error);

/* Cancels the side tasks, and waits on the turn's own task until they have ended. */
void turn_end_side_tasks(struct turn *turn);

/* approval_ask on the turn's own task or a side task. A cancelling answer interrupts the turn. */
answer turn_ask(struct turn *turn, struct task *task, const struct question *question);
