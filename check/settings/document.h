/*
 * A settings file as a tree that remembers its lines, and that can be written again with changes.
 * A value's place is its keys and indexes, each after a PLACE_STEP. Pure.
 */
#pragma once

#include "base/json.h"

#define PLACE_STEP "\x1f"

enum {
    DOCUMENT_MAX_BYTES = 2 * 1024 * 1024,
    DOCUMENT_MAX_DEPTH = 64,
};

enum document_format {
    DOCUMENT_JSON, /* with comments and trailing commas, which some agents take */
    DOCUMENT_TOML,
    DOCUMENT_RULES, /* Codex's, as a list under "rule" with "pattern", "command" and "decision" */
};

typedef struct document {
    enum document_format format;
    json_t *root; /* an object; NULL if the text does not parse */
    char *fault;  /* then why not */
    unsigned fault_line;
    /* The first line with each thing that an agent may not take, or 0. They are written again. */
    unsigned mark_line, comment_line, comma_line;
    json_t *repeats;  /* keys that come twice, each an object with "key" and the earlier "line" */
    bool is_redacted; /* so the text has more than the root */
    json_t *lines;    /* private */
    char *text;
} document;

/* The format goes by the name. Never NULL. */
document *document_parse(const char *name, const char *text, size_t size);
void document_free(document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(document, document_free)

/* The line of that place, or of the nearest that holds it. */
unsigned document_line(const document *document, const char *place);

/* The text of a changed copy of the root. A NULL document stands for a new file of that name. */
char *document_format(const document *document, const char *name, const json_t *root);

/*
 * The values that a selector such as "hooks.*.{a,b}" reaches: globs between dots. An object from
 * each place to its value.
 */
json_t *document_select(const json_t *root, const char *selector);

/* Borrowed; NULL if there is nothing at that place. */
json_t *document_get(json_t *root, const char *place);

/* A NULL value only marks the place for document_sweep, so that other places stay as they are. */
void document_set(json_t *root, const char *place, json_t *value);
void document_sweep(json_t *root);

/* As json_merge, but appends to lists. Where a table meets a plain value, that becomes its "*". */
void document_extend(json_t *root, const json_t *addition);

/* A copy with every key and string put through the function. */
json_t *document_map(const json_t *value, char *(*change)(const char *text, const void *data),
                     const void *data);
