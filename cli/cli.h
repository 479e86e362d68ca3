/* What the subcommands share: exit statuses, option parsing and the printing of errors. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum exit_status {
    STATUS_CONFORMS = 0,
    STATUS_DIFFERS = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_UNJUDGED = 3,
};

struct cli_usage {
    const char *operands; /* what follows the options, or NULL if nothing may */
    const char *summary;
    const char *example; /* one command a line */
    const GOptionEntry *options;
    bool options_first; /* the first operand ends the options, as for a command to be run */
    int misuse_status;  /* for a mistake in the options, if it is not STATUS_BAD_INPUT */
};

/* Says what is wrong with the command line, and exits. */
G_GNUC_NORETURN void cli_refuse(const struct cli_usage *usage, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/*
 * Reads the options and leaves the operands in (*argv)[1] onwards, without a separating "--".
 * Exits after --help, and with STATUS_BAD_INPUT on a mistake. Declare text options as
 * G_OPTION_ARG_FILENAME, which keeps their bytes in any locale.
 */
void cli_parse(const struct cli_usage *usage, int *argc, char ***argv);

/* Sets *index to the word's among the choices. Leaves it as it is if the option was not given. */
bool cli_choose(const char *option, const char *word, const char *const *choices, size_t *index,
                GError **error);

/* Prints "permatrix: MESSAGE" on stderr, harmless to a terminal, and returns status. */
int cli_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "LEAD: native (the default), bwrap, ...": the help of a --backend option. */
char *cli_backend_help(const char *lead);
