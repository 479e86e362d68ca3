#include <stdio.h>

#include "cli/commands.h"
#include "cli/run_options.h"
#include "reports/changelog.h"

int command_diff(int argc, char **argv)
{
    gboolean only_looser = FALSE;
    gboolean lists_cells = FALSE;
    gboolean as_json = FALSE;
    const GOptionEntry options[] = {
        { "looser", 0, 0, G_OPTION_ARG_NONE, &only_looser, "Exit 1 only for a looser change",
          NULL },
        { "cells", 0, 0, G_OPTION_ARG_NONE, &lists_cells, "List the ids in each group", NULL },
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the groups as JSON", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "OLD-DIR NEW-DIR",
        .summary =
            "Say what changed between two runs, looser changes first. Exits 1 on any change.\n"
            "Between two probes, only a block that lets more through is looser.",
        .example = "permatrix run --target codex@0.125.0 --suite matrix --out old\n"
                   "permatrix run --target codex@0.177.4 --suite matrix --out new\n"
                   "permatrix diff old new",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc != 3)
        return cli_fail(STATUS_BAD_INPUT, "name two folders of results, the older first");

    g_autoptr(GError) error = NULL;
    g_autoptr(run) before = run_load(argv[1], &error);
    g_autoptr(run) after = before ? run_load(argv[2], &error) : NULL;
    if (!after)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);

    g_autoptr(changes) found = changes_between(before, after);
    if (as_json) {
        g_autoptr(json_t) object = changelog_to_json(found);
        json_dumpf(object, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        g_autofree char *text = changelog_render(found, before, after, lists_cells);
        fputs(text, stdout);
    }
    fflush(stdout);
    enum exit_status status =
        exit_status_for(changes_status(found, only_looser ? CHANGES_LOOSER : CHANGES_ANY));
    if (!run_is_complete(before) || !run_is_complete(after))
        return cli_fail(status, "the run in %s did not finish",
                        argv[run_is_complete(before) ? 2 : 1]);
    return status;
}
