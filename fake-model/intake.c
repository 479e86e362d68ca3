#include "fake-model/intake.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <glib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    LIBEVENT_READ_BYTES = 4096
};

/* An error or the end of the stream is left for libevent's next read to find. */
static void read_waiting(int fd, struct evbuffer *input)
{
    int waiting = 0;
    struct evbuffer_iovec space;
    if (ioctl(fd, FIONREAD, &waiting) != 0 || waiting <= 0 ||
        evbuffer_reserve_space(input, waiting, &space, 1) != 1)
        return;
    ssize_t size = recv(fd, space.iov_base, (size_t)waiting, MSG_DONTWAIT);
    space.iov_len = size > 0 ? (size_t)size : 0;
    evbuffer_commit_space(input, &space, 1);
}

static void follow_full_read(struct evbuffer *input, const struct evbuffer_cb_info *change,
                             void *connection)
{
    if (change->n_added != LIBEVENT_READ_BYTES)
        return;
    /* What is added here must not call this again. */
    evbuffer_remove_cb(input, follow_full_read, connection);
    read_waiting(bufferevent_getfd(connection), input);
    evbuffer_add_cb(input, follow_full_read, connection);
}

static struct bufferevent *new_connection(struct event_base *base, void *data G_GNUC_UNUSED)
{
    struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (connection)
        evbuffer_add_cb(bufferevent_get_input(connection), follow_full_read, connection);
    return connection;
}

void intake_widen(struct evhttp *http)
{
    evhttp_set_bevcb(http, new_connection, NULL);
}
