#include "harness/pool.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

enum {
    WAIT_MS = 1000,
    REPORT_MAX_BYTES = 64 * 1024 * 1024,
};

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t interrupted;

struct pool_worker {
    int channel;
};

/* The caller's side of one worker. It asks for a job with an empty line. */
struct seat {
    world_handle *world;
    GString *input;
    size_t next, end; /* its share of the jobs */
    bool is_waiter;   /* it takes only jobs that wait */
    bool has_worked;
    size_t last_job;
    bool dismissed;
    gint64 deadline_us;
};

struct pool {
    const struct pool_spec *spec;
    struct seat *seats;
    size_t seat_count;
};

bool pool_next(struct pool_worker *worker, size_t *job)
{
    return fd_write_all(worker->channel, "\n", 1) &&
           TEMP_FAILURE_RETRY(recv(worker->channel, job, sizeof *job, MSG_WAITALL)) == sizeof *job;
}

void pool_report(struct pool_worker *worker, size_t job, const json_t *report)
{
    g_autoptr(json_t) message = json_pack("[I, O]", (json_int_t)job, report);
    json_write_line(worker->channel, message);
}

static void work_in_world(const struct world *world, const void *data)
{
    const struct pool_spec *spec = data;
    struct pool_worker worker = { world->channel };
    spec->work(&worker, world, spec->data);
    /* Tells an orderly end from a crash while the last job was being wound up. */
    fd_write_all(world->channel, "\n", 1);
}

/* A worker that has yet to ask keeps one job, on which its loss can be blamed. */
static size_t jobs_to_spare(const struct seat *seat)
{
    return seat->next == seat->end ? 0 : seat->end - seat->next - !seat->has_worked;
}

/* A worker that has done its share takes the later half of the largest that is left. */
static bool has_work(struct pool *pool, struct seat *seat)
{
    if (seat->next < seat->end)
        return true;
    struct seat *busiest = seat;
    for (struct seat *other = pool->seats; other < pool->seats + pool->seat_count; other++) {
        if ((other->is_waiter || !seat->is_waiter) && jobs_to_spare(other) > jobs_to_spare(busiest))
            busiest = other;
    }
    size_t taken = (jobs_to_spare(busiest) + 1) / 2;
    seat->end = busiest->end;
    seat->next = busiest->end -= taken;
    return taken > 0;
}

static void deal(struct seat *seats, size_t count, size_t first_job, size_t jobs)
{
    for (size_t i = 0; i < count; i++) {
        seats[i].next = first_job + jobs * i / count;
        seats[i].end = first_job + jobs * (i + 1) / count;
    }
}

static struct pool seat_workers(const struct pool_spec *spec)
{
    size_t waiting = spec->waiters ? spec->waiting_jobs : 0, busy = spec->jobs - waiting;
    size_t workers = MAX(1, MIN(spec->workers, spec->jobs)), waiters = MIN(spec->waiters, waiting);
    struct pool pool = { spec, g_new0(struct seat, workers + waiters), workers + waiters };
    deal(pool.seats, workers, 0, busy);
    deal(pool.seats + workers, waiters, busy, waiting);
    for (size_t i = 0; i < pool.seat_count; i++) {
        pool.seats[i].input = g_string_new(NULL);
        pool.seats[i].is_waiter = i >= workers;
    }
    return pool;
}

static void renew_deadline(const struct pool *pool, struct seat *seat)
{
    seat->deadline_us = g_get_monotonic_time() + (gint64)pool->spec->patience_s * G_USEC_PER_SEC;
}

static bool fill_seat(struct pool *pool, struct seat *seat, GError **error)
{
    if (!has_work(pool, seat))
        return true;
    g_string_truncate(seat->input, 0);
    seat->has_worked = seat->dismissed = false;
    seat->world = world_start(pool->spec->world, work_in_world, pool->spec, error);
    renew_deadline(pool, seat);
    return seat->world != NULL;
}

static bool replace_worker(struct pool *pool, struct seat *seat, const char *cause, GError **error)
{
    g_clear_pointer(&seat->world, world_stop);
    size_t job = seat->has_worked ? seat->last_job : seat->next++;
    return pool->spec->lost(job, cause, pool->spec->data, error) && fill_seat(pool, seat, error);
}

static void answer_request(struct pool *pool, struct seat *seat)
{
    if (seat->dismissed) {
        g_clear_pointer(&seat->world, world_stop);
    } else if (has_work(pool, seat)) {
        seat->last_job = seat->next++;
        seat->has_worked = true;
        send(seat->world->channel, &seat->last_job, sizeof seat->last_job, MSG_NOSIGNAL);
    } else {
        seat->dismissed = true;
        shutdown(seat->world->channel, SHUT_WR);
    }
}

static bool take_report(const struct pool *pool, const char *line, size_t size, GError **error)
{
    g_autoptr(json_t) message = json_loadb(line, size, 0, NULL);
    size_t job = (size_t)json_integer_value(json_array_get(message, 0));
    if (json_array_size(message) != 2 || job >= pool->spec->jobs)
        return error_set(error, "a worker sent a report that cannot be read");
    return pool->spec->reported(job, json_array_get(message, 1), pool->spec->data, error);
}

static bool hear(struct pool *pool, struct seat *seat, GError **error)
{
    char chunk[65536];
    ssize_t count = read(seat->world->channel, chunk, sizeof chunk);
    if (count <= 0 || seat->input->len > REPORT_MAX_BYTES)
        return replace_worker(pool, seat, "the worker died", error);
    renew_deadline(pool, seat);
    g_string_append_len(seat->input, chunk, count);

    const char *newline;
    while (seat->world && (newline = memchr(seat->input->str, '\n', seat->input->len))) {
        size_t size = (size_t)(newline - seat->input->str);
        if (size == 0)
            answer_request(pool, seat);
        else if (!take_report(pool, seat->input->str, size, error))
            return false;
        g_string_erase(seat->input, 0, (gssize)size + 1);
    }
    return true;
}

/* A signal that falls between the test and the wait is noticed when the wait ends. */
static void wait_for_workers(struct pollfd *watched, size_t count, const sigset_t *waiting_mask)
{
    sigset_t working_mask;
    sigprocmask(SIG_SETMASK, waiting_mask, &working_mask);
    if (!interrupted)
        poll(watched, (nfds_t)count, WAIT_MS);
    sigprocmask(SIG_SETMASK, &working_mask, NULL);
}

static bool supervise(struct pool *pool, const sigset_t *waiting_mask, GError **error)
{
    g_autofree struct pollfd *watched = g_new(struct pollfd, pool->seat_count);
    for (;;) {
        bool busy = false;
        for (size_t i = 0; i < pool->seat_count; i++) {
            const world_handle *world = pool->seats[i].world;
            watched[i] = (struct pollfd){ .fd = world ? world->channel : -1, .events = POLLIN };
            busy |= world != NULL;
        }
        if (!busy)
            return true;
        wait_for_workers(watched, pool->seat_count, waiting_mask);
        if (interrupted) {
            g_set_error_literal(error, PERMATRIX_ERROR, EINTR, "interrupted");
            return false;
        }
        for (size_t i = 0; i < pool->seat_count; i++) {
            struct seat *seat = &pool->seats[i];
            bool overdue = seat->world && g_get_monotonic_time() > seat->deadline_us;
            if (watched[i].revents
                    ? !hear(pool, seat, error)
                    : overdue && !replace_worker(pool, seat, "the worker hung", error))
                return false;
        }
    }
}

static void note_interruption(int number)
{
    interrupted = number;
}

bool pool_run(const struct pool_spec *spec, GError **error)
{
    /* The signals get through only while we wait, so that they interrupt nothing else. */
    sigset_t endings, waiting_mask;
    sigemptyset(&endings);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        sigaddset(&endings, ending_signals[i]);
        const struct sigaction action = { .sa_handler = note_interruption };
        struct sigaction before;
        sigaction(ending_signals[i], &action, &before);
        if (ending_signals[i] == SIGHUP && before.sa_handler == SIG_IGN)
            sigaction(SIGHUP, &before, NULL); /* under nohup */
    }
    sigprocmask(SIG_BLOCK, &endings, &waiting_mask);

    struct pool pool = seat_workers(spec);
    bool going = true;
    for (size_t i = 0; going && i < pool.seat_count; i++)
        going = fill_seat(&pool, &pool.seats[i], error);
    going = going && supervise(&pool, &waiting_mask, error);

    for (size_t i = 0; i < pool.seat_count; i++) {
        world_stop(pool.seats[i].world);
        g_string_free(pool.seats[i].input, TRUE);
    }
    g_free(pool.seats);
    sigprocmask(SIG_SETMASK, &waiting_mask, NULL);
    return going;
}
