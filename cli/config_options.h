/* The options that choose a configuration, spelled as Codex spells them. */
#pragma once

#include "cli/cli.h"
#include "core/config/config.h"

/*
 * cli_parse, with -c, -p, -P, -s, -a, -m, -C, --enable, --disable, --add-dir, --strict-config,
 * --approve-for-me and the like added to the usage's own options. An own option hides a shared one
 * of the same long name. The request's strings last until the program ends.
 */
struct config_request cli_parse_with_config(const struct cli_usage *usage, int *argc, char ***argv);

/* Codex also takes these options before the subcommand, and its wrappers put them there. */
void cli_move_command_first(int argc, char **argv);

/* Loads for a one-shot command: prints warnings on stderr, and exits on an error. */
config *cli_load_config(const struct config_request *wanted);

/* From the index `first` on, for those that came after the load. */
void cli_print_warnings(const config *config, size_t first);
