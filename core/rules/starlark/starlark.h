/*
 * An interpreter for the dialect of Starlark in which Codex's rules files are written
 * (docs/reference/starlark.md). A program's only effect is to call the host's functions.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STARLARK_MAX_PARAMETERS 8

/* A value of the running program. The host may read one only during the call that passes it. */
struct starlark_value;

/* A function that the host provides. It returns None to the program. */
struct starlark_native {
    const char *name;
    /* In positional order; each may also be given by name. */
    const char *parameters[STARLARK_MAX_PARAMETERS];
    /* How many of the first parameters have no default. */
    size_t required;
    /*
     * arguments[i] belongs to parameters[i] and is NULL if it was left out. line is where the call
     * begins. An error needs no position or function name: the interpreter adds them.
     */
    bool (*call)(void *context, const struct starlark_value *const *arguments, unsigned line,
                 GError **error);
};

struct starlark_host {
    const struct starlark_native *natives;
    size_t native_count;
    void *context;
};

/*
 * Runs a program, which may be any bytes. An error reads "PATH:LINE: cause; remedy", and its line
 * is also left in *error_line unless that is NULL. After a failure, discard what the host's
 * functions were told: they may have seen only part of the program.
 */
bool starlark_run(const char *path, const char *source, size_t size,
                  const struct starlark_host *host, unsigned *error_line, GError **error);

/* The type as the program's type() names it: "string", "list", "tuple", "NoneType"... */
const char *starlark_type_name(const struct starlark_value *value);

/*
 * A string's UTF-8 text, or NULL for any other type. It ends in a NUL but may hold others ("\0"),
 * so compare by *size.
 */
const char *starlark_as_string(const struct starlark_value *value, size_t *size);

/* These are false for any other type; a tuple is not a list. */
bool starlark_as_bool(const struct starlark_value *value, bool *truth);
bool starlark_as_list(const struct starlark_value *value,
                      const struct starlark_value *const **items, size_t *count);
