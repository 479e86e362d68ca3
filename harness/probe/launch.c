#include "harness/probe/launch.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "harness/world/platform.h"

enum {
    KEPT_OUTPUT_BYTES = 4 * 1024 * 1024,
    QUOTED_ERROR_BYTES = 400,
    POLL_MS = 5,
    /* How long output may trail the exit of the process that we started. */
    TRAILING_MS = 1000,
    LOW_LEAK = 9,
    HIGH_LEAK = 100,
    EXIT_NOT_RUN = 127,
};

static bool arrange(const struct launch_spec *spec, const int *outputs)
{
    int input = spec->input_fd ? spec->input_fd : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(input, STDIN_FILENO) < 0 || dup2(outputs[STREAM_OUT], STDOUT_FILENO) < 0 ||
        dup2(outputs[STREAM_ERROR], STDERR_FILENO) < 0 || chdir(spec->folder) != 0)
        return false;
    if (spec->on_terminal ? setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0
                          : setpgid(0, spec->group) != 0)
        return false;
    if (spec->leaked_fd && (dup2(spec->leaked_fd, HIGH_LEAK) < 0 || dup2(HIGH_LEAK, LOW_LEAK) < 0))
        return false;
    signal(SIGPIPE, SIG_DFL);
    return host_fault_impose(spec->faults, NULL);
}

/* A failure of ours must not pass for the sandbox's refusal, so it is reported apart. */
static G_GNUC_NORETURN void become(const struct launch_spec *spec, const int *outputs, int report)
{
    report = fcntl(report, F_DUPFD_CLOEXEC, HIGH_LEAK + 1);
    if (arrange(spec, outputs)) {
        execve(spec->argv[0], (char *const *)spec->argv, (char *const *)spec->environment);
        perror(spec->argv[0]);
    } else {
        int code = errno;
        fd_write_all(report, &code, sizeof code);
    }
    _exit(EXIT_NOT_RUN);
}

static bool open_pipe(int *reader, int *writer, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

launch *launch_start(const struct launch_spec *spec, GError **error)
{
    g_autoptr(launch) started = g_new(launch, 1);
    *started = (launch){ .printed = { g_string_new(NULL), g_string_new(NULL) }, .fds = { -1, -1 } };
    auto_fd out = -1;
    auto_fd complaints = -1;
    auto_fd report = -1;
    auto_fd hearing = -1;
    if (!open_pipe(&started->fds[STREAM_OUT], &out, error) ||
        !open_pipe(&started->fds[STREAM_ERROR], &complaints, error) ||
        !open_pipe(&hearing, &report, error))
        return NULL;
    started->pid = fork();
    if (started->pid == 0)
        become(spec, (int[]){ out, complaints }, report);
    fd_close(&report);
    int code = errno;
    if (started->pid > 0 && read(hearing, &code, sizeof code) == 0)
        return g_steal_pointer(&started);
    errno = code;
    error_set_errno(error, "cannot prepare the start of %s", spec->argv[0]);
    return NULL;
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
