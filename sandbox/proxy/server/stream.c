#include "sandbox/proxy/server/stream.h"

#include <errno.h>
#include <event2/buffer.h>
#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <unistd.h>

/*
 * A stalled connection holds at most one read. Reads are large for speed until the stalled ones
 * hold a set amount between them, and small from then on.
 */
enum {
    LARGE_READ_BYTES = 256 * 1024,
    SMALL_RECORD_BYTES = 4 * 1024,
    SMALL_READ_BYTES = SMALL_RECORD_BYTES - 128, /* with framing, fits one record and one buffer */
    HELD_BUDGET_BYTES = 4 * 1024 * 1024,
};

struct stream {
    int fd;
    SSL *session;
    struct event *event;
    struct evbuffer *unread, *unsent;
    bool readable, writable; /* events are edge-triggered: set by one, cleared by EAGAIN */
    bool write_failed, finished;
    bool was_cut;        /* a write took the error, which the socket reports only once */
    enum io input_state; /* IO_READY until the input has ended or failed */
    void (*wake)(void *);
    void *owner;
};

static char shared_input[LARGE_READ_BYTES];
static size_t held_bytes;

static bool is_crowded(void)
{
    return held_bytes >= HELD_BUDGET_BYTES;
}

static void hold(struct evbuffer *buffer, const char *data, size_t size)
{
    if (size > 0 && evbuffer_add(buffer, data, size) < 0)
        g_error("out of memory");
    held_bytes += size;
}

static void release(struct evbuffer *buffer, size_t size)
{
    evbuffer_drain(buffer, size);
    held_bytes -= size;
}

static struct span held(struct evbuffer *buffer)
{
    return (struct span){ (const char *)evbuffer_pullup(buffer, -1), evbuffer_get_length(buffer) };
}

static void on_ready(evutil_socket_t fd G_GNUC_UNUSED, short what, void *data)
{
    struct stream *stream = data;
    /* Under TLS a read may be waiting to write, and a write to read. */
    stream->readable |= (what & EV_READ) || stream->session;
    stream->writable |= (what & EV_WRITE) || stream->session;
    stream->wake(stream->owner);
}

struct stream *stream_new(struct event_base *base, int fd, void (*wake)(void *), void *owner)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){
        .fd = fd,
        .event = event_new(base, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_ready, stream),
        .unread = evbuffer_new(),
        .unsent = evbuffer_new(),
        .input_state = IO_READY,
        .wake = wake,
        .owner = owner,
    };
    event_add(stream->event, NULL);
    return stream;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    held_bytes -= evbuffer_get_length(stream->unread) + evbuffer_get_length(stream->unsent);
    evbuffer_free(stream->unread);
    evbuffer_free(stream->unsent);
    event_free(stream->event);
    SSL_free(stream->session);
    close(stream->fd);
    g_free(stream);
}

enum io stream_connected(struct stream *stream)
{
    if (!stream->writable)
        return IO_WAIT;
    int failure;
    if (getsockopt(stream->fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof failure }) < 0)
        return IO_FAILED;
    errno = failure;
    return failure ? IO_FAILED : IO_READY;
}

void stream_start_tls(struct stream *stream, SSL *session)
{
    stream->session = session;
    stream->readable = stream->writable = true;
    SSL_set_fd(session, stream->fd);
    struct span early = held(stream->unread);
    if (early.size == 0)
        return;
    BIO *replay = BIO_new(BIO_f_buffer());
    BIO_set_buffer_read_data(replay, (void *)early.data, (long)early.size);
    SSL_set0_rbio(session, BIO_push(replay, BIO_new_socket(stream->fd, BIO_NOCLOSE)));
    release(stream->unread, early.size);
}

SSL *stream_session(const struct stream *stream)
{
    return stream->session;
}

static enum io tls_outcome(struct stream *stream, int result)
{
    int error = SSL_get_error(stream->session, result);
    /* The queue is shared, and a stale entry would be blamed on the next connection. */
    ERR_clear_error();
    if (error == SSL_ERROR_NONE)
        return IO_READY;
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
        return IO_WAIT;
    return error == SSL_ERROR_ZERO_RETURN ? IO_END : IO_FAILED;
}

enum io stream_handshake(struct stream *stream)
{
    return tls_outcome(stream, SSL_do_handshake(stream->session));
}

static enum io read_once(struct stream *stream, char *buffer, size_t room, size_t *got)
{
    if (stream->session)
        return tls_outcome(stream, SSL_read_ex(stream->session, buffer, room, got));
    ssize_t result = recv(stream->fd, buffer, room, 0);
    if (result < 0)
        return errno == EAGAIN ? IO_WAIT : IO_FAILED;
    *got = result;
    if (result == 0)
        return stream->was_cut ? IO_FAILED : IO_END;
    return IO_READY;
}

static enum io read_shared(struct stream *stream, struct span *input)
{
    size_t room = is_crowded() ? SMALL_READ_BYTES : LARGE_READ_BYTES;
    *input = (struct span){ shared_input, 0 };
    while (stream->readable && stream->input_state == IO_READY && input->size < room) {
        size_t got = 0;
        enum io io = read_once(stream, shared_input + input->size, room - input->size, &got);
        input->size += got;
        if (io == IO_WAIT)
            stream->readable = false;
        else
            stream->input_state = io;
        /* TLS yields a record at a time; a plain socket has given all that it had. */
        if (!stream->session)
            break;
    }
    if (input->size > 0)
        return IO_READY;
    return stream->input_state == IO_READY ? IO_WAIT : stream->input_state;
}

enum io stream_peek(struct stream *stream, struct span *input)
{
    if (evbuffer_get_length(stream->unread) == 0)
        return read_shared(stream, input);
    *input = held(stream->unread);
    return IO_READY;
}

void stream_consume(struct stream *stream, struct span input, size_t used)
{
    if (input.data == shared_input)
        hold(stream->unread, input.data + used, input.size - used);
    else
        release(stream->unread, used);
}

enum io stream_gather(struct stream *stream, void *bytes, size_t size)
{
    while (evbuffer_get_length(stream->unread) < size) {
        struct span input;
        enum io io = read_shared(stream, &input);
        if (io != IO_READY)
            return io;
        hold(stream->unread, input.data, input.size);
    }
    evbuffer_copyout(stream->unread, bytes, size);
    return IO_READY;
}

void stream_skip(struct stream *stream, size_t size)
{
    release(stream->unread, size);
}

static enum io write_once(struct stream *stream, const char *data, size_t size, size_t *sent)
{
    /* A stalled session keeps a buffer for its largest record. That size may only ever shrink. */
    if (stream->session && is_crowded())
        SSL_set_max_send_fragment(stream->session, SMALL_RECORD_BYTES);
    if (stream->session)
        return tls_outcome(stream, SSL_write_ex(stream->session, data, size, sent));
    ssize_t result = send(stream->fd, data, size, MSG_NOSIGNAL);
    /* EPIPE follows a proper end. */
    stream->was_cut |= result < 0 && errno != EAGAIN && errno != EPIPE;
    if (result < 0)
        return errno == EAGAIN ? IO_WAIT : IO_FAILED;
    *sent = result;
    return IO_READY;
}

/* How much is done with: after a failure, all of it. */
static size_t write_some(struct stream *stream, struct span output)
{
    size_t total = 0;
    while (stream->writable && !stream->write_failed && total < output.size) {
        size_t sent = 0;
        enum io io = write_once(stream, output.data + total, output.size - total, &sent);
        total += sent;
        stream->writable = io != IO_WAIT;
        stream->write_failed = io == IO_FAILED || io == IO_END;
    }
    return stream->write_failed ? output.size : total;
}

void stream_send(struct stream *stream, const void *data, size_t size)
{
    bool queued = evbuffer_get_length(stream->unsent) > 0;
    size_t sent = queued ? 0 : write_some(stream, (struct span){ data, size });
    hold(stream->unsent, (const char *)data + sent, size - sent);
}

enum io stream_flush(struct stream *stream)
{
    if (evbuffer_get_length(stream->unsent) > 0)
        release(stream->unsent, write_some(stream, held(stream->unsent)));
    if (stream->write_failed)
        return IO_FAILED;
    return evbuffer_get_length(stream->unsent) > 0 ? IO_WAIT : IO_READY;
}

void stream_finish(struct stream *stream)
{
    if (stream->finished)
        return;
    stream->finished = true;
    if (stream->session && stream->input_state != IO_FAILED && !stream->write_failed) {
        SSL_shutdown(stream->session);
        ERR_clear_error();
    }
    shutdown(stream->fd, SHUT_WR);
}

void stream_abort(struct stream *stream)
{
    const struct linger none = { .l_onoff = 1 };
    setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}
