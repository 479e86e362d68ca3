#include "core/io/connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

enum {
    MAX_IDLE_CONNECTIONS = 8
};

/* Sets errno on failure. */
static bool wait_for(const struct patience *patience, int fd, short what)
{
    gint64 idle_deadline = deadline_in_ms(patience->idle_ms);
    if (task_wait_for_fd(patience->task, fd, what, MIN(idle_deadline, patience->deadline)))
        return true;
    errno = task_is_cancelled(patience->task) ? ECANCELED : ETIMEDOUT;
    return false;
}

/* Sets errno on failure. */
static int connect_to_address(const struct addrinfo *address, const struct patience *patience)
{
    auto_fd fd = fd_nonblocking(socket(address->ai_family, SOCK_STREAM, 0));
    if (fd < 0)
        return -1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        return fd_steal(&fd);
    if (errno != EINPROGRESS || !wait_for(patience, fd, EV_WRITE))
        return -1;
    int fault = 0;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &fault, &(socklen_t){ sizeof fault });
    errno = fault;
    return fault ? -1 : fd_steal(&fd);
}

static int connect_to_host(const char *host, int port, const struct patience *patience,
                           GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", port);
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *addresses;
    int fault = getaddrinfo(host, service, &hints, &addresses);
    if (fault != 0) {
        error_set(error, "cannot resolve %s: %s", host, gai_strerror(fault));
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *address = addresses; address && fd < 0; address = address->ai_next)
        fd = connect_to_address(address, patience);
    if (fd < 0)
        error_set_errno(error, "cannot connect");
    freeaddrinfo(addresses);
    return fd;
}

/* An idle connection that has something to read is closed, or holds a response to no request. */
static connection *take_idle(GQueue *pool, const char *peer)
{
    for (GList *link = pool->head, *next; link; link = next) {
        next = link->next;
        connection *idle = link->data;
        if (strcmp(idle->peer, peer) != 0)
            continue;
        g_queue_delete_link(pool, link);
        if (recv(idle->fd, &(char){ 0 }, 1, MSG_PEEK) < 0 && errno == EAGAIN)
            return idle;
        connection_free(idle);
    }
    return NULL;
}

connection *connection_open(GQueue *pool, const char *host, int port, struct patience patience,
                            GError **error)
{
    g_autofree char *peer = g_strdup_printf("%s:%d", host, port);
    connection *opened = take_idle(pool, peer);
    if (opened) {
        opened->patience = patience;
        opened->reused = true;
        return opened;
    }
    int fd = connect_to_host(host, port, &patience, error);
    if (fd < 0)
        return NULL;
    opened = g_new(connection, 1);
    *opened = (connection){ fd, g_steal_pointer(&peer), patience, evbuffer_new(), false };
    return opened;
}

void connection_keep(GQueue *pool, connection *connection)
{
    g_queue_push_head(pool, connection);
    if (pool->length > MAX_IDLE_CONNECTIONS)
        connection_free(g_queue_pop_tail(pool));
}

void connection_pool_clear(GQueue *pool)
{
    g_queue_clear_full(pool, (GDestroyNotify)connection_free);
}

void connection_free(connection *connection)
{
    if (!connection)
        return;
    close(connection->fd);
    evbuffer_free(connection->input);
    g_free(connection->peer);
    g_free(connection);
}

bool connection_send(connection *connection, const char *bytes, size_t size, GError **error)
{
    while (size > 0) {
        ssize_t sent = send(connection->fd, bytes, size, MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes += sent;
            size -= sent;
        } else if (errno != EAGAIN || !wait_for(&connection->patience, connection->fd, EV_WRITE)) {
            return error_set_errno(error, "cannot send the request");
        }
    }
    return true;
}

bool connection_receive(connection *connection, GError **error)
{
    /* Waiting first gives the other tasks their turn, however fast the server sends. */
    while (wait_for(&connection->patience, connection->fd, EV_READ)) {
        int size = evbuffer_read(connection->input, connection->fd, -1);
        if (size > 0)
            return true;
        if (size == 0) {
            g_set_error(error, PERMATRIX_ERROR, ENOTCONN, "the server closed the connection");
            return false;
        }
        if (errno != EAGAIN)
            break;
    }
    return error_set_errno(error, "cannot read the response");
}
