/* Programs to be run in a world: finding them on the host, and what must stay visible for them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What a world needs so that some programs run in it. */
typedef struct program_needs {
    GPtrArray *exposed; /* NULL-terminated, for struct world_spec */
    GString *path;      /* a value for PATH: the system's folders, after those of interpreters */
    char *own_program;  /* permatrix itself; NULL if its file is gone */
} program_needs;

/* Starts with this program and its companions. */
program_needs *program_needs_new(void);
void program_needs_free(program_needs *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(program_needs, program_needs_free)

/*
 * Finds a program by path or on the caller's PATH and returns its real path. Adds its own files:
 * its folder or its node_modules tree, and the same for a script's interpreter.
 */
char *program_add(program_needs *needs, const char *name, GError **error);

/* The program that a script's first line names, or NULL. */
char *program_interpreter(const char *program);

/* Adds a file or folder that the user named. */
bool program_expose(program_needs *needs, const char *path, GError **error);

/* The same for a list, which may be NULL. */
bool program_expose_all(program_needs *needs, char *const *paths, GError **error);

/* Whether a folder of that value of PATH holds the program. */
bool program_is_on_path(const char *name, const char *path);
