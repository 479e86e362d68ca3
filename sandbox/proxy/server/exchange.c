/*
 * One request and its response. Both flow at once, because an origin may say "100 Continue", or
 * give its whole answer, before the request's body has ended.
 */
#include "sandbox/proxy/server/connection.h"

#include <string.h>

enum {
    SWITCHING_PROTOCOLS = 101
};

static enum step relay(struct connection *connection);

static GString *fresh_output(const struct connection *connection)
{
    return g_string_truncate(connection->server->output, 0);
}

/* What follows an upgrade cannot be inspected, so limited mode passes on a plain request. */
static bool offers_upgrade(const struct connection *connection)
{
    const struct http_head *request = http_reader_head(connection->request);
    return request->upgrade && !request->has_body && !request->is_1_0 &&
           !proxy_policy_is_limited(connection->server->policy);
}

/* The client must not take a part of a response for the whole. */
static enum step cut_response(struct connection *connection)
{
    if (connection->client_hop.framing != HTTP_UNFRAMED)
        return connection_finish(connection);
    stream_abort(connection->client);
    return STEP_CLOSE;
}

/* Moves what has come of a body to output. IO_END means that it was cut short. */
static enum io read_body(struct stream *from, struct http_reader *reader, GString *output,
                         enum http_framing framing, enum http_progress *progress)
{
    *progress = HTTP_MORE;
    struct span input;
    enum io io = stream_peek(from, &input);
    if (io == IO_READY) {
        size_t used;
        *progress = http_read_body(reader, input.data, input.size, &used, output, framing);
        stream_consume(from, input, used);
    } else if (io == IO_END && http_reader_head(reader)->framing == HTTP_UNFRAMED) {
        http_end_body(output, framing);
        *progress = HTTP_DONE;
        io = IO_READY;
    }
    return io;
}

/* output may hold the head already, so that a small request leaves in one packet. */
static enum step send_request_body(struct connection *connection, GString *output)
{
    struct http_reader *reader = connection->request;
    enum http_progress progress;
    enum io io =
        read_body(connection->client, reader, output, http_reader_head(reader)->framing, &progress);
    if (progress == HTTP_BAD || io == IO_END || io == IO_FAILED) {
        if (connection->response_begun)
            return cut_response(connection);
        return refuse_malformed(connection, http_reader_fault(reader) ?: "the body is cut short");
    }
    stream_send(connection->origin, output->str, output->len);
    connection->upload_done = progress == HTTP_DONE;
    return io == IO_READY ? STEP_AGAIN : STEP_WAIT;
}

static enum step upload(struct connection *connection)
{
    /* An origin that has stopped reading may still have answered. */
    if (stream_flush(connection->origin) != IO_READY || connection->upload_done)
        return STEP_WAIT;
    return send_request_body(connection, fresh_output(connection));
}

static enum step send_response_body(struct connection *connection, GString *output)
{
    enum http_progress progress;
    enum io io = read_body(connection->origin, connection->response, output,
                           connection->client_hop.framing, &progress);
    stream_send(connection->client, output->str, output->len);
    if (progress == HTTP_BAD || io == IO_END || io == IO_FAILED)
        return cut_response(connection);
    connection->download_done = progress == HTTP_DONE;
    return io == IO_READY ? STEP_AGAIN : STEP_WAIT;
}

static void await_response(struct connection *connection)
{
    const char *method = http_reader_head(connection->request)->method;
    http_reader_reset(connection->response, strcmp(method, "HEAD") == 0);
}

static enum step send_interim_response(struct connection *connection)
{
    const struct http_head *response = http_reader_head(connection->response);
    bool switching = response->status == SWITCHING_PROTOCOLS;
    if (switching && !offers_upgrade(connection))
        return refuse_origin(connection, "it switched protocols unasked");
    if (!http_reader_head(connection->request)->is_1_0) {
        GString *output = fresh_output(connection);
        http_write_response(output, response, (struct http_hop){ HTTP_UNFRAMED, true, switching });
        stream_send(connection->client, output->str, output->len);
    }
    await_response(connection);
    return switching ? tunnel_begin(connection) : STEP_AGAIN;
}

static struct http_hop choose_client_hop(const struct connection *connection)
{
    const struct http_head *request = http_reader_head(connection->request);
    const struct http_head *response = http_reader_head(connection->response);
    struct http_hop hop = {
        .framing = response->framing,
        .keep_alive = request->keep_alive && !request->is_1_0 && connection->upload_done,
    };
    if (hop.framing != HTTP_LENGTH)
        hop.framing = response->has_body && !request->is_1_0 ? HTTP_CHUNKED : HTTP_UNFRAMED;
    return hop;
}

static enum step send_response_head(struct connection *connection)
{
    const struct http_head *response = http_reader_head(connection->response);
    if (response->status < 200)
        return send_interim_response(connection);
    connection->client_hop = choose_client_hop(connection);
    connection->response_begun = true;
    GString *output = fresh_output(connection);
    http_write_response(output, response, connection->client_hop);
    if (response->has_body)
        return send_response_body(connection, output) == STEP_CLOSE ? STEP_CLOSE : STEP_AGAIN;
    stream_send(connection->client, output->str, output->len);
    connection->download_done = true;
    return STEP_AGAIN;
}

static enum step read_response_head(struct connection *connection)
{
    struct http_reader *reader = connection->response;
    struct span input;
    enum io io = stream_peek(connection->origin, &input);
    if (io == IO_WAIT)
        return STEP_WAIT;
    /* Losing the race with an origin's idle timeout: clients know when it is safe to try again. */
    if (io != IO_READY && connection->origin_reused && !http_reader_has_begun(reader))
        return connection_finish(connection);
    if (io != IO_READY)
        return refuse_origin(connection, "it hung up without an answer");

    size_t used;
    enum http_progress progress = http_read_head(reader, input.data, input.size, &used);
    stream_consume(connection->origin, input, used);
    if (progress == HTTP_BAD)
        return refuse_origin(connection, http_reader_fault(reader));
    return progress == HTTP_DONE ? send_response_head(connection) : STEP_AGAIN;
}

static enum step conclude(struct connection *connection)
{
    if (!connection->client_hop.keep_alive)
        return connection_finish(connection);
    if (!http_reader_head(connection->response)->keep_alive ||
        stream_flush(connection->origin) != IO_READY)
        connection_drop_origin(connection);
    connection->origin_reused = true;
    return http_await_request(connection);
}

static enum step download(struct connection *connection)
{
    enum io io = stream_flush(connection->client);
    if (io != IO_READY)
        return io == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    if (connection->download_done)
        return conclude(connection);
    return connection->response_begun ? send_response_body(connection, fresh_output(connection))
                                      : read_response_head(connection);
}

static enum step time_out(struct connection *connection)
{
    if (connection->response_begun) {
        stream_abort(connection->client);
        return STEP_CLOSE;
    }
    bool client_is_late = !connection->upload_done && stream_flush(connection->origin) == IO_READY;
    return client_is_late ? refuse_slow(connection) : refuse_silent_origin(connection);
}

static enum step relay(struct connection *connection)
{
    if (connection->timed_out)
        return time_out(connection);
    enum step up = upload(connection);
    if (up == STEP_CLOSE || connection->phase != relay)
        return up;
    enum step down = download(connection);
    if (down == STEP_CLOSE || connection->phase != relay || (up == STEP_WAIT && down == STEP_WAIT))
        return down;
    return connection_enter(connection, relay, connection->server->idle_timeout_s);
}

enum step exchange_begin(struct connection *connection)
{
    const struct http_head *request = http_reader_head(connection->request);
    connection->response = connection->response ?: http_reader_new(HTTP_RESPONSES);
    await_response(connection);
    connection->response_begun = connection->download_done = false;
    connection->upload_done = !request->has_body;
    connection_enter(connection, relay, connection->server->idle_timeout_s);

    GString *output = fresh_output(connection);
    const struct http_hop hop = { request->framing, request->keep_alive && !request->is_1_0,
                                  offers_upgrade(connection) };
    http_write_request(output, request, &connection->destination, hop);
    if (request->has_body)
        send_request_body(connection, output);
    else
        stream_send(connection->origin, output->str, output->len);
    return STEP_AGAIN;
}
