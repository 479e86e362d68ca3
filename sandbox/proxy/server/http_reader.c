#include "sandbox/proxy/server/http_reader.h"

#include <llhttp.h>
#include <stdio.h>
#include <string.h>

/* How far a request's first line has been read. A response starts at PART_REST. */
enum head_part {
    PART_METHOD,
    PART_TARGET,
    PART_REST,
};

struct http_reader {
    llhttp_t parser;
    enum http_side side;
    enum head_part part;
    char method[HTTP_MAX_METHOD_BYTES + 1];
    bool bodiless;
    GString *text; /* the subject, then each name and value, each ended by a NUL */
    struct http_head head;
    size_t overhead_bytes; /* read since the last byte of a body */
    unsigned field_count;
    bool in_name, in_body;
    GString *output;
    enum http_framing output_framing;
    const char *fault;
};

static int fail(struct http_reader *reader, const char *fault)
{
    reader->fault = fault;
    return -1;
}

static int on_text(llhttp_t *parser, const char *text, size_t size)
{
    struct http_reader *reader = parser->data;
    if (reader->in_body) /* trailers are dropped */
        return 0;
    for (size_t i = 0; i < size; i++)
        if (g_ascii_iscntrl(text[i]) && text[i] != '\t')
            return fail(reader, "a control character in the head");
    g_string_append_len(reader->text, text, (gssize)size);
    return 0;
}

static void end_text(GString *text)
{
    while (text->len > 0 && (text->str[text->len - 1] == ' ' || text->str[text->len - 1] == '\t'))
        text->len--;
    g_string_append_c(text, '\0');
}

/* The first text of a field ends whatever came before it, be that empty or absent. */
static int on_name(llhttp_t *parser, const char *text, size_t size)
{
    struct http_reader *reader = parser->data;
    if (reader->in_body)
        return 0;
    if (!reader->in_name) {
        if (++reader->field_count > HTTP_MAX_FIELDS)
            return fail(reader, "more than 256 header fields");
        end_text(reader->text);
        reader->in_name = true;
    }
    g_string_append_len(reader->text, text, (gssize)size);
    return 0;
}

static int on_name_end(llhttp_t *parser)
{
    struct http_reader *reader = parser->data;
    if (reader->in_body)
        return 0;
    if (!reader->in_name || reader->text->str[reader->text->len - 1] == '\0')
        return fail(reader, "a header field without a name");
    g_string_append_c(reader->text, '\0');
    reader->in_name = false;
    return 0;
}

static bool is_token(const char *text)
{
    for (const char *next = text; *next; next++)
        if (!g_ascii_isalnum(*next) && !strchr("!#$%&'*+-.^_`|~", *next))
            return false;
    return *text != '\0';
}

static const char *check_fields(const struct http_head *head)
{
    unsigned codings = 0;
    for (struct http_field field = { 0 }; http_field_next(head, &field);) {
        if (!is_token(field.name))
            return "a malformed header name";
        if (g_ascii_strcasecmp(field.name, "transfer-encoding") == 0 &&
            (codings++ > 0 || head->is_1_0 || head->framing != HTTP_CHUNKED ||
             g_ascii_strcasecmp(field.value, "chunked") != 0))
            return "a Transfer-Encoding other than HTTP/1.1's single 'chunked'";
    }
    return NULL;
}

static bool has_body(const struct http_reader *reader)
{
    const struct http_head *head = &reader->head;
    if (reader->side == HTTP_RESPONSES &&
        (reader->bodiless || head->status < 200 || head->status == 204 || head->status == 304))
        return false;
    if (head->framing == HTTP_UNFRAMED)
        return reader->side == HTTP_RESPONSES;
    return head->framing == HTTP_CHUNKED || head->length > 0;
}

static int on_head_end(llhttp_t *parser)
{
    struct http_reader *reader = parser->data;
    if (parser->http_major != 1)
        return fail(reader, "not HTTP/1");
    if (reader->side == HTTP_RESPONSES && parser->status_code < 100)
        return fail(reader, "a status below 100");
    bool chunked = parser->flags & F_CHUNKED, sized = parser->flags & F_CONTENT_LENGTH;
    if (chunked && sized)
        return fail(reader, "both Content-Length and Transfer-Encoding");
    if (reader->bodiless)
        parser->flags |= F_SKIPBODY;

    end_text(reader->text);
    reader->head = (struct http_head){
        .method = reader->side == HTTP_REQUESTS ? reader->method : NULL,
        .status = parser->status_code,
        .subject = reader->text->str,
        .fields = reader->text->str + strlen(reader->text->str) + 1,
        .is_1_0 = parser->http_minor == 0,
        .keep_alive = llhttp_should_keep_alive(parser),
        .upgrade = parser->upgrade,
        .framing = chunked ? HTTP_CHUNKED : (sized ? HTTP_LENGTH : HTTP_UNFRAMED),
        .length = sized ? parser->content_length : 0,
    };
    reader->head.has_body = has_body(reader);
    reader->in_body = true;
    reader->fault = check_fields(&reader->head);
    return reader->fault ? -1 : HPE_PAUSED;
}

static int on_body(llhttp_t *parser, const char *data, size_t size)
{
    struct http_reader *reader = parser->data;
    bool chunked = reader->output_framing == HTTP_CHUNKED;
    if (size == 0) /* an empty chunk would end the message */
        return 0;
    if (chunked) {
        char line[sizeof "ffffffffffffffff\r\n"];
        g_string_append_len(reader->output, line, snprintf(line, sizeof line, "%zx\r\n", size));
    }
    g_string_append_len(reader->output, data, (gssize)size);
    if (chunked)
        g_string_append(reader->output, "\r\n");
    return 0;
}

static int on_message_end(llhttp_t *parser G_GNUC_UNUSED)
{
    return HPE_PAUSED;
}

static const llhttp_settings_t CALLBACKS = {
    .on_url = on_text,
    .on_status = on_text,
    .on_header_field = on_name,
    .on_header_field_complete = on_name_end,
    .on_header_value = on_text,
    .on_headers_complete = on_head_end,
    .on_body = on_body,
    .on_message_complete = on_message_end,
};

struct http_reader *http_reader_new(enum http_side side)
{
    struct http_reader *reader = g_new(struct http_reader, 1);
    *reader = (struct http_reader){ .side = side, .text = g_string_new(NULL) };
    http_reader_reset(reader, false);
    return reader;
}

void http_reader_free(struct http_reader *reader)
{
    if (!reader)
        return;
    g_string_free(reader->text, TRUE);
    g_free(reader);
}

void http_reader_reset(struct http_reader *reader, bool bodiless)
{
    *reader = (struct http_reader){
        .side = reader->side,
        .part = reader->side == HTTP_REQUESTS ? PART_METHOD : PART_REST,
        .bodiless = bodiless,
        .text = g_string_truncate(reader->text, 0),
    };
    llhttp_init(&reader->parser, reader->side == HTTP_REQUESTS ? HTTP_REQUEST : HTTP_RESPONSE,
                &CALLBACKS);
    reader->parser.data = reader;
}

bool http_reader_has_begun(const struct http_reader *reader)
{
    return reader->in_body || reader->overhead_bytes > 0;
}

static enum http_progress execute(struct http_reader *reader, const char *data, size_t size,
                                  size_t *used)
{
    llhttp_errno_t result = llhttp_execute(&reader->parser, data, size);
    *used = result == HPE_PAUSED ? (size_t)(llhttp_get_error_pos(&reader->parser) - data) : size;
    if (result == HPE_OK)
        return HTTP_MORE;
    if (result != HPE_PAUSED) {
        reader->fault = reader->fault ?: llhttp_get_error_reason(&reader->parser);
        return HTTP_BAD;
    }
    llhttp_resume(&reader->parser);
    return HTTP_DONE;
}

static enum http_progress execute_text(struct http_reader *reader, const char *text)
{
    return execute(reader, text, strlen(text), &(size_t){ 0 });
}

/*
 * llhttp knows a fixed list of methods, so it is given a stand-in: only CONNECT changes how a
 * request is read. Lower case is refused, since an origin might take "head" for HEAD.
 */
static enum http_progress read_method(struct http_reader *reader, char next)
{
    size_t length = strlen(reader->method);
    if (length == 0 && (next == '\r' || next == '\n'))
        return HTTP_MORE;
    if (length > 0 && next == ' ') {
        reader->part = PART_TARGET;
        return execute_text(reader, strcmp(reader->method, "CONNECT") == 0 ? "CONNECT " : "GET ");
    }
    if (length == HTTP_MAX_METHOD_BYTES || !(g_ascii_isupper(next) || next == '-' || next == '_')) {
        reader->fault = "a malformed method";
        return HTTP_BAD;
    }
    reader->method[length] = next;
    return HTTP_MORE;
}

/* curl sends a query's non-ASCII bytes as they are. They are escaped, as a browser would. */
static enum http_progress read_target(struct http_reader *reader, const char *data, size_t size,
                                      size_t *used)
{
    *used = 0;
    while (*used < size && g_ascii_isgraph(data[*used]))
        ++*used;
    if (*used > 0)
        return execute(reader, data, *used, used);
    if ((unsigned char)*data < 0x80) {
        reader->part = PART_REST;
        return HTTP_MORE;
    }
    char escaped[sizeof "%FF"];
    snprintf(escaped, sizeof escaped, "%%%02X", (unsigned char)*data);
    *used = 1;
    return execute_text(reader, escaped);
}

static enum http_progress read_parts(struct http_reader *reader, const char *data, size_t size,
                                     size_t *used)
{
    enum http_progress progress = HTTP_MORE;
    for (*used = 0; progress == HTTP_MORE && *used < size;) {
        size_t step = 1;
        switch (reader->part) {
        case PART_METHOD:
            progress = read_method(reader, data[*used]);
            break;
        case PART_TARGET:
            progress = read_target(reader, data + *used, size - *used, &step);
            break;
        case PART_REST:
            progress = execute(reader, data + *used, size - *used, &step);
            break;
        }
        *used += step;
    }
    return progress;
}

static enum http_progress count_overhead(struct http_reader *reader, size_t size, const char *fault)
{
    reader->overhead_bytes += size;
    if (reader->overhead_bytes < HTTP_MAX_HEAD_BYTES)
        return HTTP_MORE;
    reader->fault = fault;
    return HTTP_BAD;
}

enum http_progress http_read_head(struct http_reader *reader, const char *data, size_t size,
                                  size_t *used)
{
    size_t room = HTTP_MAX_HEAD_BYTES - reader->overhead_bytes;
    enum http_progress progress = read_parts(reader, data, MIN(size, room), used);
    if (progress == HTTP_MORE)
        return count_overhead(reader, *used, "a head of more than 64 KiB");
    reader->overhead_bytes = 0;
    return progress;
}

const struct http_head *http_reader_head(const struct http_reader *reader)
{
    return &reader->head;
}

enum http_progress http_read_body(struct http_reader *reader, const char *data, size_t size,
                                  size_t *used, GString *output, enum http_framing framing)
{
    reader->output = output;
    reader->output_framing = framing;
    size_t before = output->len;
    enum http_progress progress = execute(reader, data, size, used);
    if (progress == HTTP_DONE)
        http_end_body(output, framing);
    if (progress == HTTP_MORE && output->len == before)
        return count_overhead(reader, *used, "more than 64 KiB of chunk extensions or trailers");
    reader->overhead_bytes = 0;
    return progress;
}

void http_end_body(GString *output, enum http_framing framing)
{
    if (framing == HTTP_CHUNKED)
        g_string_append(output, "0\r\n\r\n");
}

const char *http_reader_fault(const struct http_reader *reader)
{
    return reader->fault;
}

bool http_field_next(const struct http_head *head, struct http_field *field)
{
    field->name = field->name ? field->value + strlen(field->value) + 1 : head->fields;
    if (*field->name == '\0')
        return false;
    field->value = field->name + strlen(field->name) + 1;
    return true;
}
