#include <stdio.h>

#include "base/version.h"
#include "cli/cli.h"
#include "cli/commands.h"

int command_version(int argc, char **argv)
{
    const struct cli_usage usage = {
        .summary = "Print the version.",
        .example = "permatrix version",
    };
    cli_parse(&usage, &argc, &argv);
    puts("permatrix " PERMATRIX_VERSION);
    return 0;
}
