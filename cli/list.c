#include <stdio.h>

#include "base/glob.h"
#include "cli/choice.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "reports/manual.h"

static void print_as_json(const struct cell *cell)
{
    g_autoptr(result) blank = cell_result(cell);
    g_autoptr(json_t) object = result_to_json(blank);
    json_object_del(object, "verdict");
    json_object_del(object, "observed");
    json_dumpf(object, stdout, JSON_COMPACT);
    putchar('\n');
}

int command_list(int argc, char **argv)
{
    g_auto(choice) choice = { 0 };
    g_auto(GStrv) only = NULL;
    gboolean as_json = FALSE;
    gboolean as_manual = FALSE;
    const GOptionEntry options[] = {
        CHOICE_OPTIONS(&choice),
        { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only,
          "List only the cells whose id matches; '*' crosses '/'", "GLOB" },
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
    choice.takes_every_suite = as_manual && !choice.target_name;

    g_autoptr(GError) error = NULL;
    if (!choice_load(&choice, (const char *const *)only, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    if (as_manual) {
        g_autofree char *manual = manual_render(choice.suites);
        fputs(manual, stdout);
        return 0;
    }
    g_autoptr(GPtrArray) cells = choice_cells(&choice);
    size_t listed = 0;
    for (size_t i = 0; i < cells->len; i++) {
        const struct cell *cell = cells->pdata[i];
        if (only && !glob_match_any((const char *const *)only, cell->id))
            continue;
        listed++;
        if (as_json)
            print_as_json(cell);
        else
            puts(cell->id);
    }
    return listed ? 0 : cli_fail(STATUS_UNJUDGED, "no cell matches");
}
