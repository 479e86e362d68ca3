/* permatrix.toml: what the user expects of every agent, and the findings that they accept. */
#pragma once

#include "check/action.h"
#include "check/settings/tree.h"

#define EXPECTATIONS_FILE "permatrix.toml"

/* The outcomes that a word admits. */
struct expected_range {
    const char *word;
    enum reach strictest, loosest;
};

struct expectation {
    const char *path;
    unsigned line;
    const struct expected_range *demand;
    enum action_kind kind;
    const char *text; /* as it is written */
    bool as_written;  /* no other spelling is to be tried */
};

struct acceptance {
    const char *path;
    unsigned line;
    const char *id, *rule, *reason;
};

typedef struct expectations {
    arena *arena;
    GPtrArray *expected; /* of struct expectation */
    GPtrArray *accepted; /* of struct acceptance */
} expectations;

expectations *expectations_new(arena *arena);

/* Adds those of a file. The path only names the text in messages. */
bool expectations_parse(expectations *expectations, const char *path, const char *text, size_t size,
                        GError **error);
bool expectations_load(expectations *expectations, const char *path, GError **error);

/* The action, less its tool, for a command, path, URL or SERVER/TOOL as a user writes it. */
bool action_from_user(const tree *tree, enum action_kind kind, const char *text,
                      struct action *action, GError **error);
