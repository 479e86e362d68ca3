/* What a process has printed, in bounded memory: its beginning and its end. Pure. */
#pragma once

#include <glib.h>

enum {
    OUTPUT_MAX_BYTES = 1024 * 1024
};

/* Starts out zeroed. */
struct output {
    GString *head, *tail;
    size_t total_bytes; /* kept or not */
};

void output_append(struct output *output, const char *bytes, size_t size);

/*
 * The output as valid UTF-8. If it was longer than max_bytes or OUTPUT_MAX_BYTES, a note stands in
 * for its middle.
 */
char *output_text(const struct output *output, size_t max_bytes);

/* Frees what it holds, and leaves it empty. */
void output_clear(struct output *output);
