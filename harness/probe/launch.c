#include "harness/probe/launch.h"

#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"

enum {
    KEPT_OUTPUT_BYTES = 4 * 1024 * 1024,
    QUOTED_ERROR_BYTES = 400,
    POLL_MS = 5,
    /* How long output may trail the exit of the process that we started. */
    TRAILING_MS = 1000,
};

launch *launch_start(struct process_spec spec, GError **error)
{
    g_autoptr(launch) started = g_new(launch, 1);
    *started = (launch){ .printed = { g_string_new(NULL), g_string_new(NULL) }, .fds = { -1, -1 } };
    spec.as_job = true;
    spec.stdio[STDIN_FILENO] = spec.stdio[STDIN_FILENO] ? spec.stdio[STDIN_FILENO] : -1;
    int *outputs = spec.stdio + STDOUT_FILENO;
    bool piped = true;
    for (size_t i = 0; i < STREAMS; i++) {
        int ends[2] = { -1, -1 };
        piped = piped && (fd_pipe(ends) || error_set_errno(error, "cannot pipe"));
        started->fds[i] = ends[0];
        outputs[i] = ends[1];
    }
    started->pid = piped ? process_start(&spec, error) : -1;
    for (size_t i = 0; i < STREAMS; i++)
        fd_close(&outputs[i]);
    return started->pid > 0 ? g_steal_pointer(&started) : NULL;
}

void launch_free(launch *launch)
{
    if (!launch)
        return;
    for (size_t i = 0; i < STREAMS; i++) {
        fd_close(&launch->fds[i]);
        g_string_free(launch->printed[i], TRUE);
    }
    g_free(launch);
}

/* Whether anything was there to be read. */
static bool collect(launch *launch, int timeout_ms)
{
    struct pollfd watched[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        watched[i] = (struct pollfd){ .fd = launch->fds[i], .events = POLLIN };
    if (poll(watched, STREAMS, timeout_ms) <= 0)
        return false;
    for (size_t i = 0; i < STREAMS; i++) {
        char chunk[65536];
        ssize_t count = watched[i].revents ? read(launch->fds[i], chunk, sizeof chunk) : -1;
        if (count == 0)
            fd_close(&launch->fds[i]);
        else if (count > 0 && launch->printed[i]->len < KEPT_OUTPUT_BYTES)
            g_string_append_len(launch->printed[i], chunk, count);
    }
    return true;
}

static void advance(launch *launch)
{
    bool is_silent = launch->fds[STREAM_OUT] < 0 && launch->fds[STREAM_ERROR] < 0;
    if (!is_silent)
        collect(launch, POLL_MS);
    if (launch->exited || !process_wait(launch->pid, is_silent ? POLL_MS : 0, &launch->status))
        return;
    launch->exited = true;
    for (size_t chunks = 0; chunks < 2 * STREAMS && collect(launch, 0); chunks++)
        continue;
}

static gint64 deadline_after(unsigned timeout_ms)
{
    return g_get_monotonic_time() + (gint64)timeout_ms * 1000;
}

bool launch_printed(const launch *launch, enum stream stream, const char *text)
{
    const GString *printed = launch->printed[stream];
    return memmem(printed->str, printed->len, text, strlen(text)) != NULL;
}

bool launch_await_text(launch *launch, const char *text, unsigned timeout_ms)
{
    gint64 deadline_us = deadline_after(timeout_ms);
    while (!launch_printed(launch, STREAM_OUT, text)) {
        if (launch->exited)
            deadline_us = MIN(deadline_us, deadline_after(TRAILING_MS));
        if ((launch->exited && launch->fds[STREAM_OUT] < 0) || g_get_monotonic_time() > deadline_us)
            return false;
        advance(launch);
    }
    return true;
}

bool launch_await_exit(launch *launch, unsigned timeout_ms)
{
    gint64 deadline_us = deadline_after(timeout_ms);
    while (!launch->exited && g_get_monotonic_time() <= deadline_us)
        advance(launch);
    return launch->exited;
}

char *launch_describe_end(const launch *launch)
{
    g_autofree char *complaint =
        g_strstrip(g_strndup(launch->printed[STREAM_ERROR]->str, QUOTED_ERROR_BYTES));
    const char *colon = *complaint ? ": " : "";
    if (!launch->exited)
        return g_strdup_printf("still running%s%s", colon, complaint);
    if (WIFSIGNALED(launch->status))
        return g_strdup_printf("signal %d%s%s", WTERMSIG(launch->status), colon, complaint);
    return g_strdup_printf("exit %d%s%s", WEXITSTATUS(launch->status), colon, complaint);
}
