/* What the commands that run cases share: their options, and the printing of a run. */
#pragma once

#include "cli/cli.h"
#include "harness/run_plan.h"

/* Rows for option tables. */
/* clang-format off */
#define TARGET_OPTION(name) \
    { "target", 0, 0, G_OPTION_ARG_FILENAME, name, \
      "engine (the default), codex, claude-code, gemini, opencode, copilot, qwen, " \
      "or a description's path; @VERSION installs that npm release", \
      "NAME[@VERSION]" }

#define CELL_OPTIONS(selection) \
    TARGET_OPTION(&(selection)->target_name), \
    { "suite", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(selection)->suite_names, \
      "Take this suite (default: all that the target can run)", "NAME" }

#define TIMEOUT_OPTION(selection) \
    { "timeout", 0, 0, G_OPTION_ARG_DOUBLE, &(selection)->timeout_s, \
      "Give up on a cell after this long (default: as the target's description says)", "SECONDS" }

#define SANDBOX_OPTIONS(selection) \
    { "sandbox", 0, 0, G_OPTION_ARG_FILENAME, &(selection)->sandbox_name, \
      "A described sandbox: codex, srt, landstrip, bubblewrap, firejail, or a file", "NAME[@VERSION]" }, \
    { "wrap", 0, 0, G_OPTION_ARG_FILENAME, &(selection)->wrap, \
      "Any sandbox, as a command to which the probe is appended", "'COMMAND {workspace} ...'" }, \
    { "mode", 0, 0, G_OPTION_ARG_FILENAME, &(selection)->mode, \
      "read-only, workspace-write (the default), workspace-write+network or " \
      "workspace-write+proxy", "M" }, \
    { "claims", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(selection)->claims, \
      "The sandbox promises these guarantees; with '!' first, it does not", "[!]GLOB" }, \
    { "probe-program", 0, 0, G_OPTION_ARG_FILENAME, &(selection)->probe_program, \
      "Use this build of the probe program", "PATH" }

#define CASE_OPTIONS(selection) \
    { "cases", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(selection)->case_folders, \
      "Add the case files in this folder", "DIR" }, \
    { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(selection)->only, \
      "Take only the cells whose id matches; '*' crosses '/'", "GLOB" }
/* clang-format on */

/* cli_parse, with the options that every run takes added to the command's own. */
void run_options_parse(run_plan *plan, selection *selection, const struct cli_usage *usage,
                       int *argc, char ***argv);

/*
 * Outdates the earlier run in the folder that --out names. It comes before the options are read,
 * since a mistake in them must not leave that run's success standing for this one's.
 */
void run_options_outdate(const struct cli_usage *usage, int argc, char **argv);

/* selection_load_guarantees, after the choice among --backend, --wrap and --sandbox. */
bool run_options_load_sandbox(selection *selection, GError **error);

/* Prints why the selection failed, and returns the exit status. */
int run_options_refuse(const GError *error);

/* Runs the selected cases, and then does as run_options_finish. */
int run_options_execute(const run_plan *plan, selection *selection);

/*
 * Saves the run with its JUnit file if it has a folder, prints it, and returns the exit status.
 * `stopped` is the error that ended it early, or NULL.
 */
int run_options_finish(run *run, const GError *stopped);

enum exit_status exit_status_for(enum run_status status);

/* As cli_parse, with further options. One that takes a single value must not be repeated. */
void run_options_parse_with(const struct cli_usage *usage, const GOptionEntry *further,
                            size_t count, int *argc, char ***argv);

/* For a plan, from the value of --jobs, which is INT_MIN if it was not given. Exits if it is bad.
 */
size_t run_options_workers(const struct cli_usage *usage, int jobs);
