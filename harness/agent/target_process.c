#include "harness/agent/target_process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "harness/world/platform.h"

enum {
    COMPLAINT_KEPT_BYTES = 8192,
    COMPLAINT_QUOTED_BYTES = 400,
    NONSENSE_QUOTED_BYTES = 80,
    EXIT_PATIENCE_MS = 1000,
    SHELL_NOT_FOUND = 127,
};

struct stream {
    int fd;
    struct event *readable;
    GString *text;
    bool ended;
};

struct target_process {
    struct event_base *base;
    pid_t pid; /* 0 once reaped */
    int input_fd;
    struct stream output, complaints;
    size_t consumed, scanned; /* of the output: handed on, and known to hold no newline */
    struct event *timer;
    unsigned timeout_ms;
    gint64 deadline_us;
};

static void read_stream(int fd, short what G_GNUC_UNUSED, void *data)
{
    struct stream *stream = data;
    char chunk[65536];
    ssize_t count = read(fd, chunk, sizeof chunk);
    if (count > 0)
        g_string_append_len(stream->text, chunk, count);
    else if (count == 0 || errno != EAGAIN)
        stream->ended = true;
    if (stream->ended || stream->text->len > 2 * TARGET_MAX_LINE_BYTES)
        event_del(stream->readable);
}

static void read_complaints(int fd, short what, void *data)
{
    struct stream *stream = data;
    read_stream(fd, what, stream);
    if (stream->text->len > COMPLAINT_KEPT_BYTES)
        g_string_erase(stream->text, 0, (gssize)(stream->text->len - COMPLAINT_KEPT_BYTES));
}

static void open_stream(struct stream *stream, struct event_base *base, int fd,
                        event_callback_fn on_readable)
{
    *stream = (struct stream){ fd, event_new(base, fd, EV_READ | EV_PERSIST, on_readable, stream),
                               g_string_new(NULL), false };
    evutil_make_socket_nonblocking(fd);
    event_add(stream->readable, NULL);
}

static void close_stream(struct stream *stream)
{
    event_free(stream->readable);
    close(stream->fd);
    g_string_free(stream->text, TRUE);
}

static void wake(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

target_process *target_process_start(struct event_base *base, struct process_spec spec,
                                     const char *host, GError **error)
{
    int ours[3] = { -1, -1, -1 };
    bool piped = true;
    for (size_t i = 0; i < 3; i++) {
        int ends[2] = { -1, -1 };
        piped = piped && (fd_pipe(ends) || error_set_errno(error, "cannot pipe"));
        ours[i] = ends[i == STDIN_FILENO];
        spec.stdio[i] = ends[i != STDIN_FILENO];
    }
    spec.faults = (const char *const[]){ host, NULL };
    spec.own_user_namespace = true;
    pid_t pid = piped ? process_start(&spec, error) : -1;
    for (size_t i = 0; i < 3; i++) {
        fd_close(&spec.stdio[i]);
        if (pid < 0)
            fd_close(&ours[i]);
    }
    if (pid < 0)
        return NULL;

    target_process *started = g_new(target_process, 1);
    *started =
        (target_process){ base, pid, ours[STDIN_FILENO], .timer = evtimer_new(base, wake, NULL) };
    evutil_make_socket_nonblocking(started->input_fd);
    open_stream(&started->output, base, ours[STDOUT_FILENO], read_stream);
    open_stream(&started->complaints, base, ours[STDERR_FILENO], read_complaints);
    return started;
}

void target_process_stop(target_process *target_process, unsigned grace_ms)
{
    if (!target_process)
        return;
    close(target_process->input_fd);
    if (target_process->pid)
        process_wait(target_process->pid, grace_ms, NULL);
    close_stream(&target_process->output);
    close_stream(&target_process->complaints);
    event_free(target_process->timer);
    g_free(target_process);
}

void target_process_set_timeout(target_process *target_process, unsigned timeout_ms)
{
    target_process->timeout_ms = timeout_ms;
    target_process->deadline_us = g_get_monotonic_time() + (gint64)timeout_ms * 1000;
}

const char *target_process_complaints(target_process *target_process)
{
    read_complaints(target_process->complaints.fd, EV_READ, &target_process->complaints);
    return target_process->complaints.text->str;
}

static bool fail(target_process *target_process, int code, const char *what, GError **error)
{
    g_autofree char *said = g_strstrip(g_strdup(target_process_complaints(target_process)));
    size_t length = strlen(said);
    g_set_error(error, PERMATRIX_ERROR, code, "the target %s%s%s", what,
                length ? "; it said: " : "",
                said + (length > COMPLAINT_QUOTED_BYTES ? length - COMPLAINT_QUOTED_BYTES : 0));
    return false;
}

static bool fail_on_end(target_process *target_process, GError **error)
{
    int status = 0;
    if (!target_process->pid || !process_wait(target_process->pid, EXIT_PATIENCE_MS, &status))
        return fail(target_process, 0, "stopped talking", error);
    target_process->pid = 0;
    if (WIFEXITED(status) && WEXITSTATUS(status) == SHELL_NOT_FOUND)
        return fail(target_process, 0,
                    "did not find a file; worlds hide most folders, so try --expose", error);
    g_autofree char *what = WIFEXITED(status)
                                ? g_strdup_printf("exited with status %d", WEXITSTATUS(status))
                                : g_strdup_printf("died of signal %d", WTERMSIG(status));
    bool refused =
        WIFEXITED(status) && WEXITSTATUS(status) != 0 && *target_process_complaints(target_process);
    return fail(target_process, refused ? TARGET_REFUSED : 0, what, error);
}

bool target_process_send(target_process *target_process, json_t *message, GError **error)
{
    g_autoptr(json_t) sent = message;
    if (json_write_line(target_process->input_fd, sent))
        return true;
    return errno == EAGAIN ? fail(target_process, 0, "does not read its input", error)
                           : fail_on_end(target_process, error);
}

/* NULL until a whole line that is not blank has arrived. */
static const char *take_line(target_process *target_process, size_t *size)
{
    GString *text = target_process->output.text;
    const char *newline;
    while ((newline = memchr(text->str + target_process->scanned, '\n',
                             text->len - target_process->scanned))) {
        const char *line = text->str + target_process->consumed;
        *size = (size_t)(newline - line);
        target_process->consumed = target_process->scanned = (size_t)(newline + 1 - text->str);
        if (strspn(line, " \t\r") < *size)
            return line;
    }
    g_string_erase(text, 0, (gssize)target_process->consumed);
    target_process->consumed = 0;
    target_process->scanned = text->len;
    return NULL;
}

static json_t *parse_line(target_process *target_process, const char *line, size_t size,
                          GError **error)
{
    g_autoptr(json_t) message = json_loadb(line, size, JSON_ALLOW_NUL, NULL);
    if (json_is_object(message))
        return g_steal_pointer(&message);
    g_autofree char *what = g_strdup_printf("printed a line that is no JSON object: %.*s",
                                            (int)MIN(size, NONSENSE_QUOTED_BYTES), line);
    fail(target_process, 0, what, error);
    return NULL;
}

static bool wait_for_more(target_process *target_process, gint64 left_us, GError **error)
{
    if (target_process->output.text->len > TARGET_MAX_LINE_BYTES)
        return fail(target_process, 0, "printed a line of more than 8 MiB", error);
    if (target_process->output.ended)
        return fail_on_end(target_process, error);
    const struct timeval left = { left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC };
    evtimer_add(target_process->timer, &left);
    event_base_loop(target_process->base, EVLOOP_ONCE);
    return true;
}

json_t *target_process_receive(target_process *target_process, GError **error)
{
    for (gint64 left_us; (left_us = target_process->deadline_us - g_get_monotonic_time()) > 0;) {
        size_t size = 0;
        const char *line = take_line(target_process, &size);
        if (line)
            return parse_line(target_process, line, size, error);
        if (!wait_for_more(target_process, left_us, error))
            return NULL;
    }
    g_autofree char *what =
        g_strdup_printf("timed out after %.3g s", target_process->timeout_ms / 1000.0);
    fail(target_process, TARGET_TIMED_OUT, what, error);
    return NULL;
}
