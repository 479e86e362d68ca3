#include "harness/agent/target_process.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "harness/agent/screen.h"

enum {
    COMPLAINT_KEPT_BYTES = 8192,
    COMPLAINT_QUOTED_BYTES = 400,
    NONSENSE_QUOTED_BYTES = 80,
    EXIT_PATIENCE_MS = 1000,
    END_PATIENCE_MS = 3000,
    IDLE_SLICE_US = 5000,
    TIMEOUT_EXPIRED = 124, /* from timeout(1) */
    SHELL_NOT_FOUND = 127,
    TRANSCRIPT_MAX_MESSAGES = 10000,
};

struct stream {
    int fd;
    struct event *readable;
    GString *text;
    bool ended;
    GString *copy;  /* gets all that is read; may be NULL */
    screen *screen; /* if there is one, it gets what is read, and the text is empty */
};

struct target_process {
    struct event_base *base;
    pid_t pid; /* 0 once reaped */
    int input_fd;
    int status; /* once reaped */
    struct stream output, complaints;
    size_t consumed, scanned; /* of the output: handed on, and known to hold no newline */
    struct event *timer;
    unsigned timeout_ms;
    gint64 deadline_us;
    char *shown;      /* the screen's text, when we last looked */
    json_t *messages; /* the transcript's, or NULL */
    char *last_error; /* the last line of its output that speaks of one */
};

static void read_stream(int fd, short what G_GNUC_UNUSED, void *data)
{
    struct stream *stream = data;
    char chunk[65536];
    ssize_t count = read(fd, chunk, sizeof chunk);
    if (count > 0 && stream->copy && stream->copy->len < TARGET_MAX_LINE_BYTES)
        g_string_append_len(stream->copy, chunk, count);
    if (count > 0 && stream->screen)
        screen_write(stream->screen, chunk, (size_t)count);
    else if (count > 0)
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
    *stream = (struct stream){ fd,
                               event_new(base, fd, EV_READ | EV_PERSIST, on_readable, stream),
                               g_string_new(NULL),
                               false,
                               NULL,
                               NULL };
    evutil_make_socket_nonblocking(fd);
    event_add(stream->readable, NULL);
}

static void close_stream(struct stream *stream)
{
    event_free(stream->readable);
    close(stream->fd);
    screen_free(stream->screen);
    g_string_free(stream->text, TRUE);
}

static void wake(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

/* Takes the value. */
static void record(const target_process *process, const char *key, json_t *value)
{
    g_autoptr(json_t) taken = value;
    if (process->messages && json_array_size(process->messages) < TRANSCRIPT_MAX_MESSAGES)
        json_array_append_new(process->messages, json_pack("{s:O}", key, taken));
}

static bool open_pipe(int ours[3], int theirs[3], int stream)
{
    int ends[2] = { -1, -1 };
    bool opened = fd_pipe(ends);
    ours[stream] = ends[stream == STDIN_FILENO];
    theirs[stream] = ends[stream != STDIN_FILENO];
    return opened;
}

static bool open_terminal(int ours[3], int theirs[3])
{
    return fd_terminal(&ours[STDIN_FILENO], &theirs[STDIN_FILENO], SCREEN_ROWS, SCREEN_COLUMNS) &&
           (ours[STDOUT_FILENO] = fd_private(dup(ours[STDIN_FILENO]))) >= 0 &&
           (theirs[STDOUT_FILENO] = fd_private(dup(theirs[STDIN_FILENO]))) >= 0;
}

target_process *target_process_start(struct event_base *base, const struct target_launch *launch,
                                     GError **error)
{
    struct process_spec spec = launch->spec;
    int ours[3] = { -1, -1, -1 };
    memcpy(spec.stdio, ours, sizeof ours);
    bool piped = ((spec.on_terminal ? open_terminal(ours, spec.stdio)
                                    : open_pipe(ours, spec.stdio, STDIN_FILENO) &&
                                          open_pipe(ours, spec.stdio, STDOUT_FILENO)) &&
                  open_pipe(ours, spec.stdio, STDERR_FILENO)) ||
                 error_set_errno(error, "cannot open the target's standard streams");
    spec.faults = (const char *const[]){ launch->host, NULL };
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
        (target_process){ base, pid, ours[STDIN_FILENO], .timer = evtimer_new(base, wake, NULL),
                          .messages = launch->transcript.messages };
    evutil_make_socket_nonblocking(started->input_fd);
    open_stream(&started->output, base, ours[STDOUT_FILENO], read_stream);
    open_stream(&started->complaints, base, ours[STDERR_FILENO], read_complaints);
    started->output.screen = spec.on_terminal ? screen_new(started->output.fd) : NULL;
    started->shown = g_strdup("");
    started->complaints.copy = launch->transcript.complaints;
    target_process_set_timeout(started, launch->timeout_ms);
    record(started, TRANSCRIPT_STARTED, json_from_strv(spec.argv));
    return started;
}

void target_process_free(target_process *process)
{
    if (!process)
        return;
    fd_close(&process->input_fd);
    close_stream(&process->output);
    close_stream(&process->complaints);
    event_free(process->timer);
    g_free(process->last_error);
    g_free(process->shown);
    g_free(process);
}

static gint64 after_ms(unsigned delay_ms)
{
    return g_get_monotonic_time() + (gint64)delay_ms * 1000;
}

static void serve_events(target_process *process, gint64 at_most_us)
{
    const struct timeval left = { at_most_us / G_USEC_PER_SEC, at_most_us % G_USEC_PER_SEC };
    evtimer_add(process->timer, &left);
    event_base_loop(process->base, EVLOOP_ONCE);
}

void target_process_idle(target_process *process, unsigned duration_ms)
{
    if (process->pid)
        record(process, TRANSCRIPT_WAITED, json_real(duration_ms / 1000.0));
    gint64 end_us = after_ms(duration_ms);
    for (gint64 left_us; (left_us = end_us - g_get_monotonic_time()) > 0;)
        serve_events(process, left_us);
    process->deadline_us += (gint64)duration_ms * 1000;
}

/* It may need the fake model to get there. */
static bool await_exit(target_process *process, unsigned patience_ms)
{
    for (gint64 end_us = after_ms(patience_ms); process->pid && g_get_monotonic_time() < end_us;) {
        if (process_wait(process->pid, process->output.ended ? 1 : 0, &process->status))
            process->pid = 0;
        else
            serve_events(process, process->output.ended ? 0 : IDLE_SLICE_US);
    }
    return !process->pid;
}

void target_process_end(target_process *process)
{
    static const int signals[] = { SIGTERM, SIGKILL };
    fd_close(&process->input_fd);
    pid_t group = process->pid;
    if (group && process->output.screen)
        kill(-group, SIGHUP);
    if (await_exit(process, END_PATIENCE_MS))
        return;
    /* A launcher may die of the first signal, and leave the agent itself behind. */
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        kill(-group, signals[i]);
        await_exit(process, EXIT_PATIENCE_MS);
    }
}

void target_process_set_timeout(target_process *process, unsigned timeout_ms)
{
    process->timeout_ms = timeout_ms;
    process->deadline_us = after_ms(timeout_ms);
}

const char *target_process_complaints(target_process *process)
{
    read_complaints(process->complaints.fd, EV_READ, &process->complaints);
    return process->complaints.text->str;
}

char *target_process_last_words(target_process *process)
{
    g_autofree char *said = g_strstrip(g_strdup(target_process_complaints(process)));
    size_t length = strlen(said);
    return g_strdup(length ? said + length - MIN(length, COMPLAINT_QUOTED_BYTES)
                           : process->last_error);
}

static bool fail(int code, const char *what, GError **error)
{
    g_set_error(error, PERMATRIX_ERROR, code, "the target %s", what);
    return false;
}

static bool fail_on_timeout(const target_process *process, GError **error)
{
    g_autofree char *what = g_strdup_printf("timed out after %.3g s", process->timeout_ms / 1000.0);
    return fail(TARGET_TIMED_OUT, what, error);
}

static bool fail_on_status(target_process *process, GError **error)
{
    int status = process->status;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (code == SHELL_NOT_FOUND)
        return fail(0, "did not find a file; worlds hide most folders, so try --expose", error);
    g_autofree char *what = WIFEXITED(status)
                                ? g_strdup_printf("exited with status %d", code)
                                : g_strdup_printf("died of signal %d", WTERMSIG(status));
    /* A script passes on the time-out or the death of what it ran as a status of its own. */
    bool was_killed = code == TIMEOUT_EXPIRED || (code > 128 && code < 128 + NSIG);
    return fail(code && !was_killed && *target_process_complaints(process) ? TARGET_REFUSED : 0,
                what, error);
}

static bool fail_on_end(target_process *process, GError **error)
{
    if (!process->pid || !process_wait(process->pid, EXIT_PATIENCE_MS, &process->status))
        return fail(0, "stopped talking", error);
    process->pid = 0;
    return fail_on_status(process, error);
}

bool target_process_finish(target_process *process, GError **error)
{
    fd_close(&process->input_fd);
    record(process, TRANSCRIPT_FINISHED, json_true());
    if (!await_exit(process, process->timeout_ms))
        return fail_on_timeout(process, error);
    read_stream(process->output.fd, EV_READ, &process->output);
    const GString *text = process->output.text;
    record(process, TRANSCRIPT_PRINTED, json_string_lossy(text->str, text->len));
    return process->status == 0 || fail_on_status(process, error);
}

GString *target_process_take_text(target_process *process)
{
    GString *text = process->output.text;
    process->output.text = g_string_new(NULL);
    return text;
}

const char *target_process_screen(const target_process *process)
{
    return process->shown;
}

/* Tells whether the text has changed. */
static bool look(target_process *process)
{
    g_autofree char *before = process->shown;
    process->shown = screen_text(process->output.screen);
    return strcmp(before, process->shown) != 0;
}

bool target_process_type(target_process *process, const char *keys, GError **error)
{
    look(process);
    record(process, TRANSCRIPT_SCREEN, json_string(process->shown));
    record(process, TRANSCRIPT_TYPED, json_string(keys));
    return fd_write_all(process->input_fd, keys, strlen(keys)) || fail_on_end(process, error);
}

bool target_process_await_screen(target_process *process, GError **error)
{
    for (gint64 left_us; (left_us = process->deadline_us - g_get_monotonic_time()) > 0;) {
        if (look(process))
            return true;
        if (process->output.ended)
            return fail_on_end(process, error);
        serve_events(process, left_us);
    }
    record(process, TRANSCRIPT_SCREEN, json_string(process->shown));
    return fail_on_timeout(process, error);
}

bool target_process_send(target_process *process, json_t *message, GError **error)
{
    g_autoptr(json_t) sent = message;
    record(process, TRANSCRIPT_SENT, json_incref(sent));
    if (json_write_line(process->input_fd, sent))
        return true;
    return errno == EAGAIN ? fail(0, "does not read its input", error)
                           : fail_on_end(process, error);
}

/* NULL until a whole line that is not blank has arrived. */
static const char *take_line(target_process *process, size_t *size)
{
    GString *text = process->output.text;
    const char *newline;
    while ((newline = memchr(text->str + process->scanned, '\n', text->len - process->scanned))) {
        const char *line = text->str + process->consumed;
        *size = (size_t)(newline - line);
        process->consumed = process->scanned = (size_t)(newline + 1 - text->str);
        if (strspn(line, " \t\r") < *size)
            return line;
    }
    g_string_erase(text, 0, (gssize)process->consumed);
    process->consumed = 0;
    process->scanned = text->len;
    return NULL;
}

static json_t *parse_line(target_process *process, const char *line, size_t size, GError **error)
{
    g_autoptr(json_t) message = json_loadb(line, size, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(message)) {
        g_autofree char *what = g_strdup_printf("printed a line that is no JSON object: %.*s",
                                                (int)MIN(size, NONSENSE_QUOTED_BYTES), line);
        fail(0, what, error);
        return NULL;
    }
    record(process, TRANSCRIPT_RECEIVED, json_incref(message));
    if (memmem(line, size, "rror ", 5) || memmem(line, size, "rror: ", 6) ||
        memmem(line, size, "\"error\":{", 9)) {
        g_free(process->last_error);
        process->last_error = g_strndup(line, MIN(size, COMPLAINT_QUOTED_BYTES));
    }
    return g_steal_pointer(&message);
}

static bool wait_for_more(target_process *process, gint64 left_us, GError **error)
{
    if (process->output.text->len > TARGET_MAX_LINE_BYTES)
        return fail(0, "printed a line of more than 8 MiB", error);
    if (process->output.ended)
        return fail_on_end(process, error);
    serve_events(process, left_us);
    return true;
}

json_t *target_process_receive(target_process *process, GError **error)
{
    for (gint64 left_us; (left_us = process->deadline_us - g_get_monotonic_time()) > 0;) {
        size_t size = 0;
        const char *line = take_line(process, &size);
        if (line)
            return parse_line(process, line, size, error);
        if (!wait_for_more(process, left_us, error))
            return NULL;
    }
    fail_on_timeout(process, error);
    return NULL;
}
