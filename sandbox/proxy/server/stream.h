/*
 * A non-blocking socket, plain or under TLS, that owns no buffer while nothing is in transit.
 * Callers give back-pressure by not reading from one stream until the other has been flushed.
 */
#pragma once

#include <event2/event.h>
#include <openssl/ssl.h>
#include <stdbool.h>

enum io {
    IO_FAILED,
    IO_END,
    IO_WAIT, /* wake is called when it is worth trying again */
    IO_READY,
};

struct span {
    const char *data;
    size_t size;
};

struct stream;

/* Takes over a non-blocking socket, which may still be connecting. */
struct stream *stream_new(struct event_base *base, int fd, void (*wake)(void *), void *owner);
void stream_free(struct stream *stream);

/* IO_FAILED sets errno. */
enum io stream_connected(struct stream *stream);

/* Takes over the session. Bytes that were read but not consumed belong to its handshake. */
void stream_start_tls(struct stream *stream, SSL *session);
enum io stream_handshake(struct stream *stream);
SSL *stream_session(const struct stream *stream);

/* On IO_READY, call stream_consume before any stream is read again: all share one buffer. */
enum io stream_peek(struct stream *stream, struct span *input);
void stream_consume(struct stream *stream, struct span input, size_t used);

/* Copies the next size bytes once they have all come. They stay unread until stream_skip. */
enum io stream_gather(struct stream *stream, void *bytes, size_t size);
void stream_skip(struct stream *stream, size_t size);

/* Keeps what the socket will not take. A failure shows in the next stream_flush. */
void stream_send(struct stream *stream, const void *data, size_t size);
enum io stream_flush(struct stream *stream);

/* Tells the peer that nothing more will come. Flush first. */
void stream_finish(struct stream *stream);

/* Makes stream_free reset the connection, so that the peer cannot take it for a proper end. */
void stream_abort(struct stream *stream);
