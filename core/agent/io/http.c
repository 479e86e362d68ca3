#include "core/agent/io/http.h"

#include <errno.h>

#include "base/error.h"

enum {
    MAX_LINE_BYTES = 64 * 1024,
    MAX_HEADER_LINES = 1000,
};

enum framing {
    FRAMING_UNTIL_CLOSE,
    FRAMING_LENGTH,
    FRAMING_CHUNKED,
};

struct http_response {
    GQueue *pool;
    connection *connection;
    int status;
    GHashTable *headers;
    unsigned header_lines; /* of interim responses and trailers too */
    bool keep_alive;
    enum framing framing;
    guint64 bytes_left; /* of the body, or of the present chunk */
    bool in_chunk;      /* a line end follows its data */
    bool ended, failed;
};

static char *read_line(http_response *response, GError **error)
{
    struct evbuffer *input = response->connection->input;
    for (;;) {
        char *line = evbuffer_readln(input, NULL, EVBUFFER_EOL_CRLF);
        if (line)
            return line;
        if (evbuffer_get_length(input) > MAX_LINE_BYTES) {
            error_set(error, "a line of the response is longer than %d bytes", MAX_LINE_BYTES);
            return NULL;
        }
        if (!connection_receive(response->connection, error))
            return NULL;
    }
}

static bool read_status_line(http_response *response, GError **error)
{
    g_autofree char *line = read_line(response, error);
    if (!line)
        return false;
    if (!g_str_has_prefix(line, "HTTP/1.") || !g_ascii_isdigit(line[7]) || line[8] != ' ' ||
        strspn(line + 9, "0123456789") != 3)
        return error_set(error, "the response is not HTTP: it starts with '%.40s'", line);
    response->status = (int)g_ascii_strtoll(line + 9, NULL, 10);
    response->keep_alive = line[7] != '0';
    return true;
}

/* A repeated header becomes one list, and the continuation of a folded one is passed over. */
static bool read_headers(http_response *response, GError **error)
{
    while (response->header_lines++ < MAX_HEADER_LINES) {
        g_autofree char *line = read_line(response, error);
        if (!line || !*line)
            return line != NULL;
        char *colon = strchr(line, ':');
        if (!colon || g_ascii_isspace(*line))
            continue;
        char *name = g_ascii_strdown(line, colon - line);
        const char *value = g_strstrip(colon + 1), *earlier = http_header(response, name);
        bool is_list = earlier && strcmp(earlier, value) != 0;
        g_hash_table_insert(response->headers, name,
                            is_list ? g_strconcat(earlier, ", ", value, NULL) : g_strdup(value));
    }
    return error_set(error, "the response has more than %d header lines", MAX_HEADER_LINES);
}

static bool choose_framing(http_response *response, GError **error)
{
    const char *coding = http_header(response, "transfer-encoding");
    const char *length = http_header(response, "content-length");
    const char *options = http_header(response, "connection");
    if (options && strcasestr(options, "close"))
        response->keep_alive = false;
    if (response->status == 204 || response->status == 304) {
        response->ended = true;
    } else if (coding) {
        if (g_ascii_strcasecmp(coding, "chunked") != 0)
            return error_set(error, "the transfer coding '%.40s' was not asked for", coding);
        response->framing = FRAMING_CHUNKED;
    } else if (length) {
        if (!g_ascii_string_to_unsigned(length, 10, 0, G_MAXINT64, &response->bytes_left, NULL))
            return error_set(error, "the Content-Length '%.40s' is not one number", length);
        response->framing = FRAMING_LENGTH;
    } else {
        response->bytes_left = G_MAXUINT64;
        response->keep_alive = false;
    }
    return true;
}

static bool read_head(http_response *response, GError **error)
{
    do {
        g_hash_table_remove_all(response->headers);
        if (!read_status_line(response, error) || !read_headers(response, error))
            return false;
    } while (response->status < 200);
    return choose_framing(response, error);
}

static GString *format_request(const struct http_request *request)
{
    GString *text = g_string_sized_new(request->body->len + 512);
    bool is_ipv6 = strchr(request->host, ':');
    g_string_printf(text, "POST %s HTTP/1.1\r\nHost: %s%s%s:%d\r\nContent-Length: %zu\r\n%s\r\n",
                    request->target, is_ipv6 ? "[" : "", request->host, is_ipv6 ? "]" : "",
                    request->port, request->body->len, request->headers);
    return g_string_append_len(text, request->body->str, (gssize)request->body->len);
}

/* Whether the server closed a kept connection just as the request went out on it. */
static bool lost_race_with_close(const connection *used, const GError *fault)
{
    return used->reused &&
           (fault->code == ENOTCONN || fault->code == ECONNRESET || fault->code == EPIPE);
}

/* Sends the request and waits for the first bytes of an answer. */
static connection *deliver(GQueue *pool, const struct http_request *request, GError **error)
{
    g_autoptr(GString) text = format_request(request);
    for (;;) {
        g_autoptr(GError) fault = NULL;
        g_autoptr(connection) opened =
            connection_open(pool, request->host, request->port, request->patience, error);
        if (!opened)
            return NULL;
        if (connection_send(opened, text->str, text->len, &fault) &&
            connection_receive(opened, &fault))
            return g_steal_pointer(&opened);
        if (!lost_race_with_close(opened, fault)) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return NULL;
        }
    }
}

http_response *http_post(GQueue *pool, const struct http_request *request, GError **error)
{
    connection *answering = deliver(pool, request, error);
    if (!answering)
        return NULL;
    g_autoptr(http_response) response = g_new0(http_response, 1);
    response->pool = pool;
    response->connection = answering;
    response->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    response->failed = !read_head(response, error);
    return response->failed ? NULL : g_steal_pointer(&response);
}

int http_status(const http_response *response)
{
    return response->status;
}

const char *http_header(const http_response *response, const char *name)
{
    return g_hash_table_lookup(response->headers, name);
}

static bool start_chunk(http_response *response, GError **error)
{
    if (response->in_chunk) {
        g_autofree char *rest = read_line(response, error);
        if (!rest || *rest)
            return rest && error_set(error, "a chunk is longer than its size says");
    }
    g_autofree char *line = read_line(response, error);
    if (!line)
        return false;
    line[strcspn(line, "; \t")] = '\0';
    if (!g_ascii_string_to_unsigned(line, 16, 0, G_MAXINT64, &response->bytes_left, NULL))
        return error_set(error, "'%.40s' is not the size of a chunk", line);
    response->in_chunk = true;
    return response->bytes_left > 0 || read_headers(response, error);
}

static bool read_piece(http_response *response, GString *body, GError **error)
{
    if (response->framing == FRAMING_CHUNKED && !response->bytes_left &&
        !start_chunk(response, error))
        return false;
    response->ended = response->bytes_left == 0;
    struct evbuffer *input = response->connection->input;
    if (response->ended ||
        (evbuffer_get_length(input) == 0 && !connection_receive(response->connection, error)))
        return false;

    size_t start = body->len, size = MIN(response->bytes_left, evbuffer_get_length(input));
    g_string_set_size(body, start + size);
    evbuffer_remove(input, body->str + start, size);
    response->bytes_left -= size;
    return true;
}

bool http_read(http_response *response, GString *body, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (response->ended || response->failed)
        return false;
    if (read_piece(response, body, &fault))
        return true;
    if (fault && response->framing == FRAMING_UNTIL_CLOSE && fault->code == ENOTCONN) {
        response->ended = true;
    } else if (fault) {
        response->failed = true;
        g_propagate_error(error, g_steal_pointer(&fault));
    }
    return false;
}

static bool finish_without_waiting(http_response *response)
{
    connection *used = response->connection;
    g_autoptr(GString) rest = g_string_new(NULL);
    if (response->framing == FRAMING_CHUNKED && evbuffer_get_length(used->input) <= 2)
        evbuffer_read(used->input, used->fd, -1);
    used->patience.deadline = 0;
    while (http_read(response, rest, NULL)) {
    }
    return response->ended && evbuffer_get_length(used->input) == 0;
}

void http_response_free(http_response *response)
{
    if (!response)
        return;
    if (response->keep_alive && finish_without_waiting(response))
        connection_keep(response->pool, response->connection);
    else
        connection_free(response->connection);
    g_hash_table_unref(response->headers);
    g_free(response);
}
