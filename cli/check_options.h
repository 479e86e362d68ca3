/* The options that `check` and `try` share. */
#pragma once

#include "check/agent.h"
#include "cli/cli.h"

typedef struct check_options {
    char **targets;
    char *program, *managed;
    gboolean project_only;
    int jobs;
    run_plan plan;
} check_options;

void check_options_clear(check_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(check_options, check_options_clear)

/* As cli_parse, with those options after the command's own. The request borrows from them. */
struct check_request check_options_parse(check_options *options, const struct cli_usage *usage,
                                         int *argc, char ***argv);

/* Takes the progress line away. */
void check_options_finish(const check_options *options);
