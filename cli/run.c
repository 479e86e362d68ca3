#include "cli/commands.h"
#include "cli/run_options.h"

int command_run(int argc, char **argv)
{
    g_auto(selection) selection = { 0 };
    g_auto(run_plan) plan = { 0 };
    const GOptionEntry options[] = {
        CELL_OPTIONS(&selection),
        TIMEOUT_OPTION(&selection),
        { "trace", 0, 0, G_OPTION_ARG_FILENAME, &selection.trace,
          "Keep each cell's traffic and changed files there, with a script that shows it again",
          "DIR" },
        { "no-sharing", 0, 0, G_OPTION_ARG_NONE, &selection.no_sharing,
          "Start the target afresh for every cell", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Run cells on a target, each for real, and compare what happens with the tables.",
        .example = "permatrix run --suite matrix\n"
                   "permatrix run --target codex@0.177.4 --only 'matrix/never/*' --out results",
        .options = options,
    };
    run_options_outdate(&usage, argc, argv);
    run_options_parse(&plan, &selection, &usage, &argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!selection_load_cells(&selection, &error) || !selection_narrow(&selection, &error))
        return run_options_refuse(error);
    return run_options_execute(&plan, &selection);
}
