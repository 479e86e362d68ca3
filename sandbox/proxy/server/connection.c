#include "sandbox/proxy/server/connection.h"

enum {
    STEPS_PER_TURN = 16,
    LINGER_S = 5,
};

static void leave_queue(struct connection *connection)
{
    if (connection->waiting)
        g_queue_unlink(g_steal_pointer(&connection->waiting), &connection->link);
}

static void connection_free(struct connection *connection)
{
    connection->server->connections--;
    event_free(connection->deadline);
    event_free(connection->next_turn);
    stream_free(connection->client);
    stream_free(connection->origin);
    http_reader_free(connection->request);
    http_reader_free(connection->response);
    if (connection->addresses)
        g_array_unref(connection->addresses);
    g_free(connection);
}

static void run(void *data)
{
    struct connection *connection = data;
    if (connection->waiting)
        return;
    for (unsigned steps = 0; steps < STEPS_PER_TURN; steps++) {
        enum step step = connection->phase(connection);
        if (step == STEP_CLOSE)
            connection_free(connection);
        if (step != STEP_AGAIN)
            return;
    }
    /* A fast transfer never has to wait, and would starve the others. */
    evtimer_add(connection->next_turn, &(struct timeval){ 0 });
}

void connection_resume(void *data)
{
    leave_queue(data);
    run(data);
}

static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    ((struct connection *)data)->timed_out = true;
    connection_resume(data);
}

static void on_next_turn(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    run(data);
}

void connection_open(struct server *server, int fd, phase_function *phase)
{
    struct connection *connection = g_new0(struct connection, 1);
    server->connections++;
    connection->server = server;
    connection->link.data = connection;
    connection->deadline = evtimer_new(server->base, on_deadline, connection);
    connection->next_turn = evtimer_new(server->base, on_next_turn, connection);
    connection->client = connection_watch(connection, fd);
    connection->phase = phase;
}

enum step connection_enter(struct connection *connection, phase_function *phase, unsigned seconds)
{
    connection->phase = phase;
    connection->timed_out = false;
    if (seconds > 0)
        evtimer_add(connection->deadline, &(struct timeval){ .tv_sec = seconds });
    else
        evtimer_del(connection->deadline);
    return STEP_AGAIN;
}

enum step connection_join(struct connection *connection, GQueue *waiters)
{
    connection->waiting = waiters;
    g_queue_push_tail_link(waiters, &connection->link);
    return STEP_WAIT;
}

struct stream *connection_watch(struct connection *connection, int fd)
{
    return stream_new(connection->server->base, fd, run, connection);
}

void connection_drop_origin(struct connection *connection)
{
    g_clear_pointer(&connection->origin, stream_free);
}

/* Closing with input unread resets the connection, which could destroy the answer on its way. */
static enum step discard_input(struct connection *connection)
{
    if (connection->timed_out)
        return STEP_CLOSE;
    struct span input;
    enum io io = stream_peek(connection->client, &input);
    if (io != IO_READY)
        return io == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    stream_consume(connection->client, input, input.size);
    return STEP_AGAIN;
}

static enum step flush_output(struct connection *connection)
{
    enum io io = connection->timed_out ? IO_FAILED : stream_flush(connection->client);
    if (io != IO_READY)
        return io == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    stream_finish(connection->client);
    return connection_enter(connection, discard_input, LINGER_S);
}

enum step connection_finish(struct connection *connection)
{
    connection_drop_origin(connection);
    return connection_enter(connection, flush_output, connection->server->idle_timeout_s);
}

const char *connection_protocol(const struct connection *connection)
{
    if (connection->errand == ERRAND_SOCKS)
        return "socks5_tcp";
    return connection->errand == ERRAND_CONNECT || connection->destination.tls ? "https" : "http";
}
