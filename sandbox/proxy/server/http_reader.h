/*
 * HTTP/1 messages, a piece at a time. The only file that knows the parsing library. Nothing that a
 * peer framed is passed on as it came, so an origin cannot see other messages than the proxy did.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    HTTP_MAX_HEAD_BYTES = 64 * 1024,
    HTTP_MAX_FIELDS = 256,
    HTTP_MAX_METHOD_BYTES = 32,
};

enum http_framing {
    HTTP_UNFRAMED, /* a request without a body; a response whose body ends with the connection */
    HTTP_LENGTH,
    HTTP_CHUNKED,
};

struct http_head {
    const char *method;  /* of a request */
    unsigned status;     /* of a response */
    const char *subject; /* a request's target, or a response's reason phrase */
    const char *fields;  /* for http_field_next */
    bool is_1_0, keep_alive, upgrade, has_body;
    enum http_framing framing;
    uint64_t length;
};

struct http_field {
    const char *name, *value;
};

/* Steps through the fields, starting from a zeroed one. False after the last. */
bool http_field_next(const struct http_head *head, struct http_field *field);

enum http_side {
    HTTP_REQUESTS,
    HTTP_RESPONSES,
};

enum http_progress {
    HTTP_BAD,
    HTTP_MORE,
    HTTP_DONE,
};

struct http_reader;
struct http_reader *http_reader_new(enum http_side side);
void http_reader_free(struct http_reader *reader);

/* Gets ready for the next message, and forgets the head. A response to HEAD is bodiless. */
void http_reader_reset(struct http_reader *reader, bool bodiless);

/* Whether any of a message has been read since the reset. */
bool http_reader_has_begun(const struct http_reader *reader);

/* Reads no further than the end of the head. */
enum http_progress http_read_head(struct http_reader *reader, const char *data, size_t size,
                                  size_t *used);
const struct http_head *http_reader_head(const struct http_reader *reader);

/* Reads no further than the end of the body, and appends it to output in the framing given. */
enum http_progress http_read_body(struct http_reader *reader, const char *data, size_t size,
                                  size_t *used, GString *output, enum http_framing framing);

/* Appends what closes a body in that framing. */
void http_end_body(GString *output, enum http_framing framing);

/* After HTTP_BAD: the cause, which holds none of the peer's text. */
const char *http_reader_fault(const struct http_reader *reader);
