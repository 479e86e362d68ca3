#include "core/io/task.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "base/error.h"

/* AddressSanitizer crashes in vfork unless it is told which stack is in use. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define STACK_WILL_BE(stack) __sanitizer_start_switch_fiber(NULL, (stack).ss_sp, (stack).ss_size)
#define STACK_WAS(bottom, size) __sanitizer_finish_switch_fiber(NULL, (const void **)(bottom), size)
#else
#define STACK_WILL_BE(stack)
#define STACK_WAS(bottom, size)
#endif

enum {
    /* As much as a main thread has, since the parsers recurse. Only touched pages cost memory. */
    STACK_BYTES = 8 * 1024 * 1024,
    GUARD_BYTES = 256 * 1024,
};

struct task {
    task_body *body;
    void *data;
    char *stack;
    ucontext_t own, loop;
    struct event *resume; /* made active by a wake, and timed for a deadline */
    bool cancelled, finished;
};

/* makecontext can pass only integers, so a task that starts finds itself here. */
static struct task *resumed;

static void enter(void)
{
    struct task *task = resumed;
    STACK_WAS(&task->loop.uc_stack.ss_sp, &task->loop.uc_stack.ss_size);
    task->body(task, task->data);
    task->finished = true;
    STACK_WILL_BE(task->loop.uc_stack);
}

static void resume(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct task *task = resumed = data;
    STACK_WILL_BE(task->own.uc_stack);
    swapcontext(&task->loop, &task->own);
    STACK_WAS(NULL, NULL);
    if (!task->finished)
        return;
    event_free(task->resume);
    munmap(task->stack, STACK_BYTES);
    g_free(task);
}

static void prepare_context(struct task *task)
{
    getcontext(&task->own);
    task->own.uc_stack.ss_sp = task->stack + GUARD_BYTES;
    task->own.uc_stack.ss_size = STACK_BYTES - GUARD_BYTES;
    task->own.uc_link = &task->loop;
    makecontext(&task->own, enter, 0);
}

struct task *task_start(struct event_base *loop, task_body *body, void *data, GError **error)
{
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) != 0) {
        error_set_errno(error, "cannot allocate a stack");
        if (stack != MAP_FAILED)
            munmap(stack, STACK_BYTES);
        return NULL;
    }
    struct task *task = g_new(struct task, 1);
    *task = (struct task){ .body = body, .data = data, .stack = stack };
    task->resume = evtimer_new(loop, resume, task);
    prepare_context(task);
    task_wake(task);
    return task;
}

void task_wait_regardless(struct task *task)
{
    STACK_WILL_BE(task->loop.uc_stack);
    swapcontext(&task->own, &task->loop);
    STACK_WAS(NULL, NULL);
}

bool task_wait(struct task *task, gint64 deadline)
{
    gint64 left_us = deadline - g_get_monotonic_time();
    if (task->cancelled || left_us <= 0)
        return false;
    if (deadline != NO_DEADLINE) {
        struct timeval left = { left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC };
        evtimer_add(task->resume, &left);
    }
    task_wait_regardless(task);
    evtimer_del(task->resume);
    return !task->cancelled;
}

struct readiness {
    struct task *task;
    bool ready;
};

static void note_readiness(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct readiness *readiness = data;
    readiness->ready = true;
    task_wake(readiness->task);
}

bool task_wait_for_fd(struct task *task, int fd, short what, gint64 deadline)
{
    struct readiness readiness = { task, false };
    struct event *watch =
        event_new(event_get_base(task->resume), fd, what, note_readiness, &readiness);
    event_add(watch, NULL);
    while (!readiness.ready && task_wait(task, deadline)) {
    }
    event_free(watch);
    return readiness.ready && !task->cancelled;
}

bool task_sleep(struct task *task, gint64 delay_ms)
{
    gint64 deadline = deadline_in_ms(delay_ms);
    while (task_wait(task, deadline)) {
    }
    return !task->cancelled;
}

void task_wake(struct task *task)
{
    if (task)
        event_active(task->resume, EV_READ, 0);
}

void task_cancel(struct task *task)
{
    task->cancelled = true;
    task_wake(task);
}

bool task_is_cancelled(const struct task *task)
{
    return task->cancelled;
}
