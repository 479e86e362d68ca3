/* Server-sent events: bytes in pieces of any size in, each event's data out. Pure. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct sse_parser sse_parser;

sse_parser *sse_parser_new(void);
void sse_parser_free(sse_parser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sse_parser, sse_parser_free)

/*
 * Consumes *bytes up to the end of the next event, and returns that event's data, which lasts until
 * the next call. NULL once all the bytes are used.
 */
const GString *sse_next(sse_parser *parser, const char **bytes, const char *end);

/* How much of an unfinished event the parser holds. */
size_t sse_held_bytes(const sse_parser *parser);
