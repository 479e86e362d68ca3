#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "reports/comparison.h"
#include "reports/history.h"
#include "reports/html.h"
#include "reports/junit.h"
#include "reports/lineup.h"
#include "reports/markdown.h"
#include "reports/terminal.h"

static char *render_terminal(const GPtrArray *runs)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < runs->len; i++) {
        g_autofree char *each = terminal_render(runs->pdata[i]);
        g_string_append_printf(text, "%s%s", i > 0 ? "\n" : "", each);
    }
    return g_string_free(text, FALSE);
}

static const struct format {
    const char *name;
    char *(*render)(const GPtrArray *runs);
    bool side_by_side; /* so that no two runs may have the same name */
} formats[] = {
    { "terminal", render_terminal, false }, { "html", html_render, true },
    { "history", history_render, false },   { "markdown", markdown_render, true },
    { "junit", junit_render, false },       { "comparison", comparison_render, true },
};

int command_report(int argc, char **argv)
{
    g_autofree char *format = NULL;
    g_auto(GStrv) labels = NULL;
    const GOptionEntry options[] = {
        { "format", 0, 0, G_OPTION_ARG_FILENAME, &format,
          "terminal (the default), html, history, markdown, junit or comparison", "F" },
        { "label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &labels,
          "What to call a run; give one for each folder, in their order", "TEXT" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "DIR...",
        .summary = "Print stored results as a report, several runs side by side, the older first.\n"
                   "It judges nothing: the exit status is 0 whatever they say.",
        .example = "permatrix report --format html old new > report.html\n"
                   "permatrix report --format history results/* > history.html",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc < 2)
        return cli_fail(STATUS_BAD_INPUT, "name a folder of results, as written by --out");
    if (labels && g_strv_length(labels) != (unsigned)argc - 1)
        return cli_fail(STATUS_BAD_INPUT, "give one --label for each folder, or none: %u for %d",
                        g_strv_length(labels), argc - 1);
    if (labels && g_strv_contains((const char *const *)labels, ""))
        return cli_fail(STATUS_BAD_INPUT, "a --label is empty");

    const char *names[G_N_ELEMENTS(formats) + 1] = { NULL };
    const struct format *chosen = format ? NULL : formats;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        names[i] = formats[i].name;
        if (g_strcmp0(format, names[i]) == 0)
            chosen = &formats[i];
    }
    if (!chosen) {
        g_autofree char *hint = text_suggest(format, names);
        return cli_fail(STATUS_BAD_INPUT, "there is no format '%s'; %s", format, hint);
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = run_load_all((const char *const *)argv + 1, &error);
    if (!runs)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    for (size_t i = 0; labels && labels[i]; i++)
        lineup_set_label(runs->pdata[i], labels[i]);
    if (chosen->side_by_side)
        lineup_tell_apart(runs, (const char *const *)argv + 1);
    g_autofree char *text = chosen->render(runs);
    fputs(text, stdout);
    return 0;
}
