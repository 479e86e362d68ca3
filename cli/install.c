#include <stdio.h>

#include "cli/cli.h"
#include "cli/commands.h"
#include "harness/selection.h"

int command_install(int argc, char **argv)
{
    const struct cli_usage usage = {
        .operands = "NAME@VERSION",
        .summary = "Install a target's npm release into the cache, and print its program's path.",
        .example = "permatrix install codex@0.177.4",
    };
    cli_parse(&usage, &argc, &argv);
    if (argc != 2)
        return cli_fail(STATUS_BAD_INPUT, "name one release, such as codex@0.177.4");

    g_auto(selection) selection = { .target_name = g_strdup(argv[1]) };
    g_autoptr(GError) error = NULL;
    if (!selection_load_target(&selection, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    if (!selection.version)
        return cli_fail(STATUS_BAD_INPUT, "add a version, as in %s@latest", argv[1]);
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *program = selection_find_program(&selection, needs, &error);
    if (!program)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);
    puts(program);
    return 0;
}
