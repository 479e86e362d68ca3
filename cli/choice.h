/* What the options choose: the cells, and the target to run them on. */
#pragma once

#include "harness/agent/target.h"
#include "harness/world/program.h"
#include "matrix/suite/suite.h"

typedef struct choice {
    /* Options. */
    char *target_name; /* NAME[@VERSION], or a description's path; NULL for the engine */
    char *program;
    char *backend;
    double timeout_s; /* 0 for the description's */
    char **suite_names;
    char **case_folders;
    bool takes_every_suite; /* even those that are not for the target */
    /* From choice_load on. */
    catalogue *catalogue;
    target *target;
    char *version;     /* as asked for; exact after choice_find_program */
    GPtrArray *suites; /* of suite */
} choice;

void choice_clear(choice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(choice, choice_clear)

/* The rows for an option table. */
/* clang-format off */
#define CHOICE_OPTIONS(choice) \
    { "target", 0, 0, G_OPTION_ARG_FILENAME, &(choice)->target_name, \
      "engine (the default), codex, claude-code, gemini, opencode, or a description's path; " \
      "@VERSION installs that npm release", \
      "NAME[@VERSION]" }, \
    { "suite", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(choice)->suite_names, \
      "Take this suite (default: all that the target can run)", "NAME" }, \
    { "cases", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(choice)->case_folders, \
      "Add the case files in this folder", "DIR" }
/* clang-format on */

/* Reads the cases and the target's description. An error is the user's input's fault. */
bool choice_load_target(choice *choice, GError **error);

/* That, and compiles the suites. Skips those that no glob of `only` (which may be NULL) can reach.
 */
bool choice_load(choice *choice, const char *const *only, GError **error);

/* The suites' cells, borrowed. */
GPtrArray *choice_cells(const choice *choice);

/* Adds to a run's facts the target, and the suites with the values of their axes. */
void choice_describe(const choice *choice, json_t *facts);

/* The target's executable, installed first if a version was given. Adds what it needs. */
char *choice_find_program(choice *choice, program_needs *needs, GError **error);
