#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "reports/scorecard.h"

static int list(const GPtrArray *guarantees, enum probe_mode mode)
{
    for (size_t i = 0; i < guarantees->len; i++) {
        const struct guarantee *guarantee = guarantees->pdata[i];
        g_autofree char *why = text_one_line(guarantee_why(guarantee, mode));
        printf("%s\t%c\t%s\t%s\n", guarantee->id, guarantee->class,
               guarantee->demands[mode] == DEMAND_BLOCK ? "block" : "work", why);
    }
    /* Programs read the list, so its key goes to the other stream. */
    fflush(stdout);
    fprintf(stderr,
            "\nColumns: id, class, whether it must be blocked or must work, and what happens if it "
            "is lost.\n%s",
            scorecard_legend);
    return STATUS_CONFORMS;
}

int command_probe(int argc, char **argv)
{
    g_auto(selection) selection = { 0 };
    g_auto(run_plan) plan = { 0 };
    gboolean lists = FALSE;
    const GOptionEntry options[] = {
        SANDBOX_OPTIONS(&selection),
        { "list", 0, 0, G_OPTION_ARG_NONE, &lists,
          "Print the mode's guarantees instead of trying them", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary = "Finds which guarantees a sandbox keeps on this host.",
        .example = "permatrix probe --backend bwrap --mode read-only\n"
                   "permatrix probe --sandbox codex@0.177.4 --only 'net.*'\n"
                   "permatrix probe --wrap 'bwrap --ro-bind / / --bind {workspace} {workspace}'",
        .options = options,
    };
    run_options_outdate(&usage, argc, argv);
    run_options_parse(&plan, &selection, &usage, &argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!run_options_load_sandbox(&selection, &error) || !selection_narrow(&selection, &error))
        return run_options_refuse(error);
    if (lists)
        return list(selection.cases, selection.probe.target.mode);

    /* A sandbox that is not there is a slip in the command, not 200 broken guarantees. */
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *program = selection_find_program(&selection, needs, &error);
    return program ? run_options_execute(&plan, &selection)
                   : cli_fail(STATUS_BAD_INPUT, "%s", error->message);
}
