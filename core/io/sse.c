#include "core/io/sse.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct sse_parser {
    GString *line, *data;
    bool started;  /* past the first line, which may have a byte order mark */
    bool after_cr; /* a line feed that comes next belongs to the same line end */
    bool handed_out;
};

sse_parser *sse_parser_new(void)
{
    sse_parser *parser = g_new0(sse_parser, 1);
    parser->line = g_string_new(NULL);
    parser->data = g_string_new(NULL);
    return parser;
}

void sse_parser_free(sse_parser *parser)
{
    if (!parser)
        return;
    g_string_free(parser->line, TRUE);
    g_string_free(parser->data, TRUE);
    g_free(parser);
}

/* Whether the line ends an event that has data. Comments and the other fields say nothing new. */
static bool take_line(sse_parser *parser)
{
    GString *line = parser->line;
    if (!parser->started && g_str_has_prefix(line->str, BYTE_ORDER_MARK))
        g_string_erase(line, 0, strlen(BYTE_ORDER_MARK));
    parser->started = true;
    if (line->len == 0)
        return parser->data->len > 0;

    if (g_str_has_prefix(line->str, "data:") || strcmp(line->str, "data") == 0) {
        size_t start = MIN(line->len, strlen("data:"));
        start += line->str[start] == ' ';
        g_string_append_len(parser->data, line->str + start, (gssize)(line->len - start));
        g_string_append_c(parser->data, '\n');
    }
    g_string_truncate(line, 0);
    return false;
}

const GString *sse_next(sse_parser *parser, const char **bytes, const char *end)
{
    if (parser->handed_out)
        g_string_truncate(parser->data, 0);
    parser->handed_out = false;
    while (*bytes < end) {
        char byte = *(*bytes)++;
        bool completes_crlf = parser->after_cr && byte == '\n';
        parser->after_cr = byte == '\r';
        if (byte != '\r' && byte != '\n') {
            g_string_append_c(parser->line, byte);
        } else if (!completes_crlf && take_line(parser)) {
            parser->handed_out = true;
            return g_string_truncate(parser->data, parser->data->len - 1);
        }
    }
    return NULL;
}

size_t sse_held_bytes(const sse_parser *parser)
{
    return parser->line->len + parser->data->len;
}
