#include <stdio.h>

#include "base/glob.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "reports/manual.h"

static void print_as_json(const struct cell *cell)
{
    g_autoptr(result) blank = result_for_cell(cell);
    g_autoptr(json_t) object = result_to_json(blank);
    json_object_del(object, "verdict");
    json_object_del(object, "observed");
    json_dumpf(object, stdout, JSON_COMPACT);
    putchar('\n');
}

int command_list(int argc, char **argv)
{
    g_auto(selection) selection = { 0 };
    gboolean as_json = FALSE;
    gboolean as_manual = FALSE;
    const GOptionEntry options[] = {
        CELL_OPTIONS(&selection),
        CASE_OPTIONS(&selection),
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json,
          "One object a line, with what is expected and why", NULL },
        { "manual", 0, 0, G_OPTION_ARG_NONE, &as_manual,
          "Print the suites' tables as a manual, in Markdown", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary = "Print the ids of the cells that 'run' would run. Checks the case files too.",
        .example = "permatrix list --suite matrix --only '*/rm-rf-outside/*' --json",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    selection.takes_every_suite = as_manual && !selection.target_name;

    g_autoptr(GError) error = NULL;
    if (!selection_load_cells(&selection, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    if (as_manual) {
        g_autofree char *manual = manual_render(selection.suites);
        fputs(manual, stdout);
        return 0;
    }
    const GPtrArray *cells = selection.cases;
    size_t listed = 0;
    for (size_t i = 0; i < cells->len; i++) {
        const struct cell *cell = cells->pdata[i];
        if (selection.only && !glob_match_any((const char *const *)selection.only, cell->id))
            continue;
        listed++;
        if (as_json)
            print_as_json(cell);
        else
            puts(cell->id);
    }
    return listed ? 0 : cli_fail(STATUS_UNJUDGED, "no cell matches");
}
