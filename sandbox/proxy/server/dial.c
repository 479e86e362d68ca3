/* Connecting to the addresses that were judged, and to no others, one after another. */
#include "sandbox/proxy/server/connection.h"

#include "base/fd.h"
#include "sandbox/proxy/server/tls.h"

enum {
    NEXT_ADDRESS_AFTER_S = 2
};

static enum step try_next_address(struct connection *connection, int last_failure);

static enum step use_origin(struct connection *connection)
{
    return connection->errand == ERRAND_REQUEST ? exchange_begin(connection)
                                                : tunnel_grant(connection);
}

static enum step await_handshake(struct connection *connection)
{
    if (connection->timed_out)
        return refuse_silent_origin(connection);
    enum io io = stream_handshake(connection->origin);
    if (io == IO_WAIT)
        return STEP_WAIT;
    if (io != IO_READY)
        return refuse_origin(connection, tls_fault(stream_session(connection->origin)));
    return use_origin(connection);
}

static enum step await_connection(struct connection *connection)
{
    enum io io = stream_connected(connection->origin);
    if (io == IO_WAIT)
        return connection->timed_out ? try_next_address(connection, ETIMEDOUT) : STEP_WAIT;
    if (io != IO_READY)
        return try_next_address(connection, errno);
    if (!connection->destination.tls)
        return use_origin(connection);

    SSL *session = tls_session_to(connection->server->tls, &connection->destination.host);
    if (!session)
        return refuse_origin(connection, "TLS could not be set up");
    stream_start_tls(connection->origin, session);
    return connection_enter(connection, await_handshake, connection->server->request_timeout_s);
}

static int start_connecting(const struct address *address, uint16_t port)
{
    struct sockaddr_storage target;
    socklen_t size = address_to_socket(address, port, &target);
    auto_fd fd = fd_nonblocking(socket(target.ss_family, SOCK_STREAM, 0));
    if (fd < 0 || (connect(fd, (struct sockaddr *)&target, size) < 0 && errno != EINPROGRESS))
        return -1;
    return fd_steal(&fd);
}

static enum step try_next_address(struct connection *connection, int last_failure)
{
    connection_drop_origin(connection);
    const GArray *addresses = connection->addresses;
    while (connection->next_address < addresses->len) {
        const struct address *address =
            &g_array_index(addresses, struct address, connection->next_address++);
        int fd = start_connecting(address, connection->destination.port);
        if (fd < 0) {
            last_failure = errno;
            continue;
        }
        connection->origin = connection_watch(connection, fd);
        bool is_last = connection->next_address == addresses->len;
        return connection_enter(connection, await_connection,
                                is_last ? connection->server->request_timeout_s
                                        : NEXT_ADDRESS_AFTER_S);
    }
    return refuse_origin(connection, g_strerror(last_failure));
}

enum step dial_begin(struct connection *connection)
{
    /* An origin that has hung up since its last response, or spoken unasked, is of no more use. */
    struct span input;
    if (connection->origin && stream_peek(connection->origin, &input) == IO_WAIT)
        return use_origin(connection);
    connection->next_address = 0;
    connection->origin_reused = false;
    return try_next_address(connection, 0);
}
