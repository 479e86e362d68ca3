/*
 * Tasks: functions that run on a stack of their own and give way to the event loop when they wait.
 * A turn thus reads from top to bottom, while the process keeps the single thread that starting a
 * sandbox needs. Nothing else runs between two waits.
 */
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

/* Deadlines are values of g_get_monotonic_time. */
#define NO_DEADLINE G_MAXINT64

static inline gint64 deadline_in_ms(gint64 delay_ms)
{
    return g_get_monotonic_time() + delay_ms * 1000;
}

struct task;
typedef void task_body(struct task *task, void *data);

/* The body first runs from the loop, not from this call. The task is freed when it returns. */
struct task *task_start(struct event_base *loop, task_body *body, void *data, GError **error);

/*
 * Waits for one task_wake; false if the task is cancelled or the deadline has passed. A wake may be
 * meant for something else, so call it as `while (!condition && task_wait(...))`.
 */
bool task_wait(struct task *task, gint64 deadline);

/* The same, also after a cancellation: for a task that has to see others out. */
void task_wait_regardless(struct task *task);

/* Waits until the descriptor is ready for EV_READ or EV_WRITE. False as for task_wait. */
bool task_wait_for_fd(struct task *task, int fd, short what, gint64 deadline);

/* False if the task is cancelled. */
bool task_sleep(struct task *task, gint64 delay_ms);

/* Accepts NULL, for "nobody is waiting". */
void task_wake(struct task *task);

/* Makes the present wait and all later ones fail, so that the body unwinds by itself. */
void task_cancel(struct task *task);
bool task_is_cancelled(const struct task *task);
