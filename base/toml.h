/*
 * TOML 1.1 files as JSON values that remember their lines, and checks whose errors name the place.
 * Tables keep the order of the file. Dates and times become strings, as do inf and nan.
 */
#pragma once

#include "base/json.h"

enum {
    TOML_MAX_BYTES = 8 * 1024 * 1024,
    TOML_MAX_DEPTH = 64,
};

typedef struct toml_file {
    char *path;
    json_t *root;
    GHashTable *lines; /* private */
} toml_file;

/* If the file cannot be read, the error's code is errno. */
toml_file *toml_load(const char *path, GError **error);

/* The path only names the text in messages. */
toml_file *toml_parse(const char *path, const char *text, size_t size, GError **error);

void toml_free(toml_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(toml_file, toml_free)

/* The line of a table's key; with no such key, the line where that table or array starts. */
unsigned toml_line(const toml_file *file, const json_t *container, const char *key);

/* Sets "PATH:LINE: message" for the place that toml_line finds, and returns false. */
bool toml_fail(const toml_file *file, const json_t *container, const char *key, GError **error,
               const char *format, ...) G_GNUC_PRINTF(5, 6);

/* A field's permitted types, or-ed together. */
enum toml_type {
    TOML_STRING = 1 << 0,
    TOML_INTEGER = 1 << 1,
    TOML_BOOLEAN = 1 << 2,
    TOML_TABLE = 1 << 3,
    TOML_STRINGS = 1 << 4, /* a list of strings */
    TOML_TABLES = 1 << 5,  /* a list of tables */
    TOML_LIST = 1 << 6,    /* a list of anything */
    TOML_REQUIRED = 1 << 7,
    TOML_NOT_BLANK = 1 << 8,
};

struct toml_field {
    const char *key;
    unsigned types;
};

/* Checks one key's type, and its presence if TOML_REQUIRED. */
bool toml_check_field(const toml_file *file, const json_t *table, struct toml_field field,
                      GError **error);

/* Checks every field of a list that ends with a NULL key, and refuses keys that it lacks. */
bool toml_check_table(const toml_file *file, const json_t *table, const struct toml_field *fields,
                      GError **error);

/* Checks that the key's string, or each of its strings, is among the NULL-terminated choices. */
bool toml_check_choice(const toml_file *file, const json_t *table, const char *key,
                       const char *const *choices, GError **error);

/* The comments in a piece of TOML, one a line. */
char *toml_comments(const char *text);

/* Appends the value as it is written after "key = ". */
void toml_append_value(GString *text, const json_t *value);

/* A table as the text of a TOML 1.0 file. */
char *toml_format(const json_t *table);
