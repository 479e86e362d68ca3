/* A granted CONNECT or SOCKS request: bytes both ways, or in limited mode the start of TLS. */
#include "sandbox/proxy/server/connection.h"

#include <string.h>

#include "sandbox/proxy/server/tls.h"

/* IO_WAIT if nothing happened. One direction may end long before the other. */
static enum io pass(struct stream *from, struct stream *to, bool *done)
{
    enum io flushed = stream_flush(to);
    if (*done || flushed == IO_WAIT)
        return IO_WAIT;
    struct span input;
    enum io io = flushed == IO_READY ? stream_peek(from, &input) : IO_END;
    if (io == IO_READY) {
        stream_send(to, input.data, input.size);
        stream_consume(from, input, input.size);
    } else if (io == IO_END) {
        stream_finish(to);
        *done = true;
    }
    return io;
}

/* Neither side must take a part of a transfer for the whole. */
static enum step cut(struct connection *connection)
{
    stream_abort(connection->client);
    stream_abort(connection->origin);
    return STEP_CLOSE;
}

static enum step relay(struct connection *connection)
{
    if (connection->timed_out)
        return cut(connection);
    bool *upload_done = &connection->upload_done, *download_done = &connection->download_done;
    enum io up = pass(connection->client, connection->origin, upload_done);
    enum io down = pass(connection->origin, connection->client, download_done);
    if (up == IO_FAILED || down == IO_FAILED)
        return cut(connection);
    bool moved = up != IO_WAIT || down != IO_WAIT;
    if (*upload_done && *download_done)
        return connection_finish(connection);
    return moved ? connection_enter(connection, relay, connection->server->idle_timeout_s)
                 : STEP_WAIT;
}

enum step tunnel_begin(struct connection *connection)
{
    connection->upload_done = connection->download_done = false;
    return connection_enter(connection, relay, connection->server->idle_timeout_s);
}

/* The grant has to be out before anything is encrypted. The first read does the handshake. */
static enum step intercept(struct connection *connection)
{
    enum io io = connection->timed_out ? IO_FAILED : stream_flush(connection->client);
    if (io != IO_READY)
        return io == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    SSL *session = tls_session_as(connection->server->tls, &connection->destination.host);
    if (!session)
        return STEP_CLOSE;
    stream_start_tls(connection->client, session);
    connection->intercepted = connection->destination.tls = true;
    return http_await_request(connection);
}

enum step tunnel_grant(struct connection *connection)
{
    static const char established[] = "HTTP/1.1 200 OK\r\n\r\n";
    if (connection->errand == ERRAND_SOCKS)
        socks_reply(connection, SOCKS_GRANTED);
    else
        stream_send(connection->client, established, strlen(established));
    if (proxy_policy_is_limited(connection->server->policy))
        return connection_enter(connection, intercept, connection->server->request_timeout_s);
    return tunnel_begin(connection);
}
