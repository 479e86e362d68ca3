/*
 * Where a request is going, and heads as the next hop gets them. Pure.
 *
 * Messages are parsed by llhttp and written afresh, without hop-by-hop fields, chunk extensions or
 * trailers, so an origin cannot see other requests than the proxy did. Bodies stream both ways at
 * the reader's pace. A response that is cut short never looks whole.
 *
 * Each message that is passed on gains `Via: 1.1 permatrix`. A method may be any word of up to 32
 * capitals, hyphens and underscores, such as `QUERY`. Bytes outside ASCII in a path or query are
 * percent-encoded.
 */
#pragma once

#include "sandbox/proxy/host.h"
#include "sandbox/proxy/server/http_reader.h"

struct destination {
    struct host host;
    uint16_t port;
    bool tls; /* the proxy itself speaks TLS to it */
};

bool destination_equal(const struct destination *left, const struct destination *right);

bool http_is_connect(const struct http_head *request);

/*
 * Returns NULL, or why the request is refused. tunnel is the destination of the intercepted
 * connection that the request came through, or NULL; such a request can name no other.
 */
const char *http_find_destination(const struct http_head *request, const struct destination *tunnel,
                                  struct destination *destination);

/* Calls visit with the method, and with each that a header asks the origin to use in its place. */
bool http_all_methods(const struct http_head *request, bool (*visit)(const char *, const void *),
                      const void *data);

/* What the proxy says for itself in place of the hop-by-hop fields. */
struct http_hop {
    enum http_framing framing;
    bool keep_alive, upgrade;
};

void http_write_request(GString *output, const struct http_head *request,
                        const struct destination *destination, struct http_hop hop);
void http_write_response(GString *output, const struct http_head *response, struct http_hop hop);
