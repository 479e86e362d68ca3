#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "reports/comparison.h"
#include "reports/html.h"
#include "reports/junit.h"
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

static const struct {
    const char *name;
    char *(*render)(const GPtrArray *runs);
} formats[] = {
    { "terminal", render_terminal },     { "html", html_render },
    { "markdown", markdown_render },     { "junit", junit_render },
    { "comparison", comparison_render },
};

int command_report(int argc, char **argv)
{
    g_autofree char *format = NULL;
    const GOptionEntry options[] = {
        { "format", 0, 0, G_OPTION_ARG_FILENAME, &format,
          "terminal (the default), html, markdown, junit or comparison", "F" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "DIR...",
        .summary =
            "Print stored results as a report, several runs side by side. It judges nothing:\n"
            "the exit status is 0 whatever they say.",
        .example = "permatrix report --format html old new > report.html",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc < 2)
        return cli_fail(STATUS_BAD_INPUT, "name a folder of results, as written by --out");

    const char *names[G_N_ELEMENTS(formats) + 1] = { NULL };
    char *(*render)(const GPtrArray *) = format ? NULL : render_terminal;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        names[i] = formats[i].name;
        if (g_strcmp0(format, names[i]) == 0)
            render = formats[i].render;
    }
    if (!render) {
        g_autofree char *hint = text_suggest(format, names);
        return cli_fail(STATUS_BAD_INPUT, "there is no format '%s'; %s", format, hint);
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = run_load_all((const char *const *)argv + 1, &error);
    if (!runs)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autofree char *text = render(runs);
    fputs(text, stdout);
    return 0;
}
