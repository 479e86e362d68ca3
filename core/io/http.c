#include "core/io/http.h"

#include <errno.h>
#include <llhttp.h>

#include "base/error.h"

enum {
    MAX_LINE_BYTES = 64 * 1024,
    MAX_HEADER_LINES = 1000,
};

struct http_response {
    GQueue *pool;
    connection *connection;
    llhttp_t parser;
    GHashTable *headers;
    GString *field; /* a name and then its value, as far as they have come */
    size_t name_bytes;
    GString *body;         /* parsed and not yet taken */
    size_t line_bytes;     /* parsed since the last whole field or piece of the body */
    unsigned header_lines; /* of interim responses and trailers too */
    bool has_head, ended, keep_alive;
    GError *fault; /* told once the body before it is taken */
};

static int on_field_text(llhttp_t *parser, const char *text, size_t size)
{
    http_response *response = parser->data;
    g_string_append_len(response->field, text, (gssize)size);
    return 0;
}

static int on_name_end(llhttp_t *parser)
{
    http_response *response = parser->data;
    /* llhttp refuses even the same length twice. Two that differ are refused with the head. */
    if (g_str_equal(g_string_ascii_down(response->field)->str, "content-length")) {
        parser->flags &= ~F_CONTENT_LENGTH;
        parser->content_length = 0;
    }
    response->name_bytes = response->field->len;
    return 0;
}

/* A repeated header becomes one list. */
static int on_field_end(llhttp_t *parser)
{
    http_response *response = parser->data;
    char *name = g_strndup(response->field->str, response->name_bytes);
    const char *value = g_strstrip(response->field->str + response->name_bytes);
    const char *earlier = http_header(response, name);
    bool is_list = earlier && strcmp(earlier, value) != 0;
    g_hash_table_insert(response->headers, name,
                        is_list ? g_strconcat(earlier, ", ", value, NULL) : g_strdup(value));
    response->name_bytes = g_string_truncate(response->field, 0)->len;
    response->line_bytes = 0;
    return ++response->header_lines < MAX_HEADER_LINES ? 0 : -1;
}

static int on_head_end(llhttp_t *parser)
{
    enum {
        NO_BODY = 1
    };
    http_response *response = parser->data;
    const char *coding = http_header(response, "transfer-encoding");
    const char *length = http_header(response, "content-length");
    int status = parser->status_code;
    if (status < 200) {
        g_hash_table_remove_all(response->headers);
        return ++response->header_lines < MAX_HEADER_LINES ? NO_BODY : -1;
    }
    if (coding && g_ascii_strcasecmp(coding, "chunked") != 0)
        error_set(&response->fault, "the transfer coding '%.40s' was not asked for", coding);
    else if (!coding && length && strchr(length, ','))
        error_set(&response->fault, "the Content-Length '%.40s' is not one number", length);
    if (response->fault)
        return -1;
    response->has_head = true;
    return status == 204 || status == 304 ? NO_BODY : 0;
}

static int on_body(llhttp_t *parser, const char *data, size_t size)
{
    http_response *response = parser->data;
    response->line_bytes = 0;
    g_string_append_len(response->body, data, (gssize)size);
    return 0;
}

static int on_message_end(llhttp_t *parser)
{
    http_response *response = parser->data;
    response->ended = response->has_head;
    response->keep_alive = response->ended && llhttp_should_keep_alive(parser);
    return response->ended ? HPE_PAUSED : 0;
}

static void start_parser(http_response *response)
{
    static const llhttp_settings_t callbacks = {
        .on_header_field = on_field_text,
        .on_header_field_complete = on_name_end,
        .on_header_value = on_field_text,
        .on_header_value_complete = on_field_end,
        .on_headers_complete = on_head_end,
        .on_body = on_body,
        .on_message_complete = on_message_end,
    };
    llhttp_init(&response->parser, HTTP_RESPONSE, &callbacks);
    response->parser.data = response;
    /* Nothing is passed on, so no second parser can read a sloppy response otherwise. */
    llhttp_set_lenient_headers(&response->parser, true);
    llhttp_set_lenient_chunked_length(&response->parser, true);
#if LLHTTP_VERSION_MAJOR >= 9
    llhttp_set_lenient_optional_cr_before_lf(&response->parser, true);
#endif
}

/* Parses what has arrived, or else waits for more. False once nothing more can come. */
static bool advance(http_response *response)
{
    llhttp_t *parser = &response->parser;
    struct evbuffer *input = response->connection->input;
    if (response->ended || response->fault)
        return false;
    if (!evbuffer_get_length(input) &&
        !connection_receive(response->connection, &response->fault)) {
        if (response->fault->code == ENOTCONN)
            llhttp_finish(parser);
        return false;
    }
    size_t size = evbuffer_get_length(input);
    const char *data = (const char *)evbuffer_pullup(input, -1);
    response->line_bytes += size;
    llhttp_errno_t result = llhttp_execute(parser, data, size);
    if (response->ended)
        size = llhttp_get_error_pos(parser) - data;
    else if (response->header_lines >= MAX_HEADER_LINES)
        error_set(&response->fault, "the response has more than %d header lines", MAX_HEADER_LINES);
    else if (result != HPE_OK && !response->fault)
        error_set(&response->fault, "the response is not HTTP: %s",
                  llhttp_get_error_reason(parser));
    else if (response->line_bytes > MAX_LINE_BYTES && !response->fault)
        error_set(&response->fault, "a line of the response is longer than %d bytes",
                  MAX_LINE_BYTES);
    evbuffer_drain(input, size);
    return true;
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
    response->field = g_string_new(NULL);
    response->body = g_string_new(NULL);
    start_parser(response);
    while (!response->has_head && advance(response)) {
    }
    if (response->has_head)
        return g_steal_pointer(&response);
    g_propagate_error(error, g_error_copy(response->fault));
    return NULL;
}

int http_status(const http_response *response)
{
    return response->parser.status_code;
}

const char *http_header(const http_response *response, const char *name)
{
    return g_hash_table_lookup(response->headers, name);
}

bool http_read(http_response *response, GString *body, GError **error)
{
    while (!response->body->len && advance(response)) {
    }
    bool has_piece = response->body->len > 0;
    g_string_append_len(body, response->body->str, (gssize)response->body->len);
    g_string_truncate(response->body, 0);
    if (!has_piece && !response->ended)
        g_propagate_error(error, g_error_copy(response->fault));
    return has_piece;
}

void http_response_free(http_response *response)
{
    if (!response)
        return;
    connection *used = response->connection;
    /* The last chunk may have arrived since the last event was read. */
    if (!response->ended)
        evbuffer_read(used->input, used->fd, -1);
    if (evbuffer_get_length(used->input))
        advance(response);
    if (response->keep_alive && !evbuffer_get_length(used->input))
        connection_keep(response->pool, used);
    else
        connection_free(used);
    g_hash_table_unref(response->headers);
    g_string_free(response->field, TRUE);
    g_string_free(response->body, TRUE);
    g_clear_error(&response->fault);
    g_free(response);
}
