/* Reading the head of a client's next request. */
#include "sandbox/proxy/server/connection.h"

static enum step accept_head(struct connection *connection)
{
    const struct http_head *head = http_reader_head(connection->request);
    struct destination destination;
    const char *fault = http_find_destination(
        head, connection->intercepted ? &connection->destination : NULL, &destination);
    if (fault)
        return refuse_malformed(connection, fault);
    if (http_is_connect(head))
        connection->errand = ERRAND_CONNECT;
    if (connection->errand == ERRAND_CONNECT ||
        !destination_equal(&destination, &connection->destination))
        connection_drop_origin(connection);
    connection->destination = destination;
    return admission_begin(connection);
}

static enum step read_head(struct connection *connection)
{
    struct http_reader *reader = connection->request;
    if (connection->timed_out)
        return http_reader_has_begun(reader) ? refuse_slow(connection)
                                             : connection_finish(connection);
    struct span input;
    enum io io = stream_peek(connection->client, &input);
    if (io == IO_END && http_reader_has_begun(reader))
        return refuse_malformed(connection, "the head is cut short");
    if (io != IO_READY)
        return io == IO_WAIT ? STEP_WAIT : STEP_CLOSE;

    size_t used;
    enum http_progress progress = http_read_head(reader, input.data, input.size, &used);
    stream_consume(connection->client, input, used);
    if (progress == HTTP_BAD)
        return refuse_malformed(connection, http_reader_fault(reader));
    return progress == HTTP_DONE ? accept_head(connection) : STEP_AGAIN;
}

enum step http_await_request(struct connection *connection)
{
    connection->request = connection->request ?: http_reader_new(HTTP_REQUESTS);
    http_reader_reset(connection->request, false);
    connection->errand = ERRAND_REQUEST;
    return connection_enter(connection, read_head, connection->server->request_timeout_s);
}
