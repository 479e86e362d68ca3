/* Running chosen cells on the chosen target, into a record. */
#pragma once

#include "cli/choice.h"
#include "cli/judging.h"

/* The rows for an option table that say how the target runs. */
/* clang-format off */
#define EXECUTION_OPTIONS(choice) \
    { "program", 0, 0, G_OPTION_ARG_FILENAME, &(choice)->program, \
      "The target's executable", "PATH" }, \
    { "backend", 0, 0, G_OPTION_ARG_FILENAME, &(choice)->backend, \
      "The engine's sandbox: native (the default), bwrap or landlock", "NAME" }, \
    { "timeout", 0, 0, G_OPTION_ARG_DOUBLE, &(choice)->timeout_s, \
      "Give up on a cell after this long (default: as the target's description says)", "SECONDS" }
/* clang-format on */

/* The cells that --only admits. */
GPtrArray *execution_select(const choice *choice, const judging *judging, GError **error);

/*
 * Starts the judging's record with these facts (taken) and the choice's, and runs each cell
 * `rounds` times. If judging->record is still NULL after an error, the options were at fault.
 */
bool execution_run(choice *choice, judging *judging, const GPtrArray *cells, json_t *facts,
                   size_t rounds, GError **error);
