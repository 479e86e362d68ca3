/*
 * One HTTP/1.1 POST whose response is read as it arrives. libevent's own client is not used: it
 * refuses chunk extensions, takes an interim 102 or 103 for the final response, and holds a chunk's
 * size line in memory however long it grows.
 */
#pragma once

#include "core/io/connection.h"

struct http_request {
    const char *host;
    int port;
    const char *target;  /* path and query */
    const char *headers; /* whole lines, without Host and Content-Length */
    const GString *body;
    struct patience patience;
};

typedef struct http_response http_response;

/* Returns once the final response's headers are in. */
http_response *http_post(GQueue *pool, const struct http_request *request, GError **error);

int http_status(const http_response *response);

/* The name is in lower case. NULL if there is no such header. */
const char *http_header(const http_response *response, const char *name);

/* Appends the body's next piece. False at its end, with no error, and on a failure. */
bool http_read(http_response *response, GString *body, GError **error);

/* Keeps the connection for another request if the whole response has already arrived. */
void http_response_free(http_response *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(http_response, http_response_free)
