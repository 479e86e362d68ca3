#include "core/io/job.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <stdlib.h>
#include <termios.h>

#include "base/error.h"
#include "base/fd.h"

enum {
    READ_BYTES = 64 * 1024,
    MAX_UNREAD_INPUT_BYTES = 1024 * 1024,
    /* How long a child that still holds the output may outlast the command, as `> >(tee f)` does.
     */
    STRAGGLER_GRACE_US = 50 * 1000,
};

struct job_streams {
    struct event *ends[3]; /* our end of each of its stdio; NULL once closed */
    struct event *exit;    /* its exit, and after that the end of the grace */
    bool exited, terminal;
    struct evbuffer *input;
    struct job_listener listener;
    struct task *waiter;
};

static void close_end(struct job_streams *streams, int stream)
{
    struct event *end = g_steal_pointer(&streams->ends[stream]);
    if (!end)
        return;
    int fd = event_get_fd(end);
    event_free(end);
    close(fd);
}

static void take_output(job *job, int stream, const char *bytes, size_t size)
{
    const struct job_listener *listener = &job->streams->listener;
    output_append(stream == STDOUT_FILENO ? &job->output : &job->errors, bytes, size);
    if (listener->printed)
        listener->printed(listener->data, bytes, size);
}

/* Whether there was anything to read. */
static bool read_once(job *job, int stream)
{
    struct job_streams *streams = job->streams;
    if (!streams->ends[stream])
        return false;
    char bytes[READ_BYTES];
    ssize_t size = read(event_get_fd(streams->ends[stream]), bytes, sizeof bytes);
    if (size <= 0) {
        /* A pty ends with EIO. */
        if (size == 0 || errno != EAGAIN)
            close_end(streams, stream);
        return false;
    }
    take_output(job, stream, bytes, size);
    return true;
}

/* Bounded, because a child that has left the process group could print for ever. */
static void read_rest(job *job, int stream)
{
    for (int i = 0; i < OUTPUT_MAX_BYTES / READ_BYTES + 1 && read_once(job, stream); i++) {
    }
}

void job_kill(job *job)
{
    struct job_streams *streams = job->streams;
    if (job->ended)
        return;
    g_clear_pointer(&streams->exit, event_free);
    /* Until it is reaped, its process group's number cannot pass to a stranger. */
    sandbox_process_kill(job->child);
    struct sandbox_exit end = sandbox_process_wait(job->child);
    job->exit_code = end.code;
    job->denials = sandbox_process_denials(job->child);
    job->traffic_failed = end.traffic_failed;
    job->sandbox_failed = end.cause != NULL;
    read_rest(job, STDOUT_FILENO);
    read_rest(job, STDERR_FILENO);
    if (end.cause) {
        g_autofree char *note = g_strconcat("\nThe command was killed: ", end.cause, "\n", NULL);
        take_output(job, STDOUT_FILENO, note, strlen(note));
    }
    g_clear_pointer(&job->child, sandbox_process_free);
    for (int stream = 0; stream < 3; stream++)
        close_end(streams, stream);
    job->ended = true;
    task_wake(streams->waiter);
    if (streams->listener.ended)
        streams->listener.ended(streams->listener.data);
}

static void end_if_silent(job *job)
{
    const struct job_streams *streams = job->streams;
    if (streams->exited && !streams->ends[STDOUT_FILENO] && !streams->ends[STDERR_FILENO])
        job_kill(job);
}

static void on_output(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    job *job = data;
    const struct event *output = job->streams->ends[STDOUT_FILENO];
    read_once(job, output && event_get_fd(output) == fd ? STDOUT_FILENO : STDERR_FILENO);
    end_if_silent(job);
}

static void on_grace_over(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    job_kill(data);
}

static void on_child_exit(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    job *job = data;
    struct event *exit = job->streams->exit;
    job->streams->exited = true;
    evtimer_assign(exit, event_get_base(exit), on_grace_over, job);
    evtimer_add(exit, &(struct timeval){ .tv_usec = STRAGGLER_GRACE_US });
    end_if_silent(job);
}

static void on_input_wanted(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct job_streams *streams = ((job *)data)->streams;
    bool broken = evbuffer_get_length(streams->input) > 0 &&
                  evbuffer_write(streams->input, fd) < 0 && errno != EAGAIN;
    if (!broken && evbuffer_get_length(streams->input) > 0)
        event_add(streams->ends[STDIN_FILENO], NULL);
    else if (broken || !streams->terminal)
        close_end(streams, STDIN_FILENO);
}

/* Both ends of the three streams; -1 where there is none. */
struct plumbing {
    int ours[3], theirs[3];
};

static void plumbing_close(struct plumbing *plumbing)
{
    for (int stream = 0; stream < 3; stream++) {
        fd_close(&plumbing->ours[stream]);
        fd_close(&plumbing->theirs[stream]);
    }
}

static bool open_pipe(struct plumbing *plumbing, int stream)
{
    int ends[2];
    if (!fd_pipe(ends))
        return false;
    plumbing->ours[stream] = ends[stream == STDIN_FILENO];
    plumbing->theirs[stream] = ends[stream != STDIN_FILENO];
    return fcntl(plumbing->ours[stream], F_SETFL, O_NONBLOCK) == 0;
}

static bool open_terminal(struct plumbing *plumbing)
{
    int *master = &plumbing->ours[STDOUT_FILENO];
    return fd_terminal(master, &plumbing->theirs[STDIN_FILENO], 24, 80) &&
           (plumbing->ours[STDIN_FILENO] = fcntl(*master, F_DUPFD_CLOEXEC, 0)) >= 0;
}

static bool open_plumbing(struct plumbing *plumbing, const struct job_request *request,
                          GError **error)
{
    if (request->terminal)
        return open_terminal(plumbing) || error_set_errno(error, "cannot open a terminal");
    if (!request->input &&
        (plumbing->theirs[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "cannot open /dev/null");
    if ((request->input && !open_pipe(plumbing, STDIN_FILENO)) ||
        !open_pipe(plumbing, STDOUT_FILENO) ||
        (request->errors_apart && !open_pipe(plumbing, STDERR_FILENO)))
        return error_set_errno(error, "cannot make a pipe");
    return true;
}

static void watch(struct event_base *loop, job *job, struct plumbing *plumbing)
{
    struct job_streams *streams = job->streams;
    for (int stream = 0; stream < 3; stream++) {
        int fd = fd_steal(&plumbing->ours[stream]);
        if (fd < 0)
            continue;
        streams->ends[stream] = stream == STDIN_FILENO
                                    ? event_new(loop, fd, EV_WRITE, on_input_wanted, job)
                                    : event_new(loop, fd, EV_READ | EV_PERSIST, on_output, job);
        event_add(streams->ends[stream], NULL);
    }
    streams->exit = event_new(loop, sandbox_process_fd(job->child), EV_READ, on_child_exit, job);
    event_add(streams->exit, NULL);
}

job *job_start(struct event_base *loop, const struct job_request *request, GError **error)
{
    __attribute__((cleanup(plumbing_close))) struct plumbing plumbing = { { -1, -1, -1 },
                                                                          { -1, -1, -1 } };
    if (!open_plumbing(&plumbing, request, error))
        return NULL;
    struct sandbox_request launch = request->launch;
    launch.controlling_terminal = request->terminal;
    for (int stream = 0; stream < 3; stream++) {
        int own = plumbing.theirs[stream];
        launch.stdio[stream] = own >= 0 || stream == 0 ? own : launch.stdio[stream - 1];
    }
    struct sandbox_process *child =
        proxy_spawn(request->proxy, request->backend, request->profile, &launch, error);
    if (!child)
        return NULL;

    job *started = g_new0(job, 1);
    started->child = child;
    started->streams = g_new0(struct job_streams, 1);
    started->streams->terminal = request->terminal;
    started->streams->listener = request->listener;
    started->streams->input = evbuffer_new();
    if (request->input)
        evbuffer_add(started->streams->input, request->input, strlen(request->input));
    watch(loop, started, &plumbing);
    return started;
}

bool job_wait(job *job, struct task *task, gint64 deadline)
{
    job->streams->waiter = task;
    while (!job->ended && task_wait(task, deadline)) {
    }
    job->streams->waiter = NULL;
    return job->ended;
}

bool job_write(job *job, const char *bytes, size_t size, GError **error)
{
    struct job_streams *streams = job->streams;
    if (!streams->terminal || !streams->ends[STDIN_FILENO])
        return error_set(error, "its stdin is closed");
    if (evbuffer_get_length(streams->input) + size > MAX_UNREAD_INPUT_BYTES)
        return error_set(error, "more than %d bytes of input would be waiting for it",
                         MAX_UNREAD_INPUT_BYTES);
    evbuffer_add(streams->input, bytes, size);
    event_add(streams->ends[STDIN_FILENO], NULL);
    return true;
}

void job_free(job *job)
{
    if (!job)
        return;
    job->streams->listener = (struct job_listener){ 0 };
    job_kill(job);
    evbuffer_free(job->streams->input);
    output_clear(&job->output);
    output_clear(&job->errors);
    g_strfreev(job->denials);
    g_free(job->streams);
    g_free(job);
}
