#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "check/decision.h"
#include "cli/check_options.h"
#include "cli/commands.h"
#include "reports/settings_report.h"

int command_try(int argc, char **argv)
{
    g_auto(check_options) common = { 0 };
    g_autofree char *folder = NULL;
    char *subjects[ACTION_MCP + 1] = { NULL };
    gboolean json = FALSE;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        { "cd", 'C', 0, text, &folder, "The project's folder", "DIR" },
        { "read", 0, 0, text, &subjects[ACTION_READ], "Read this file, named from the project",
          "PATH" },
        { "write", 0, 0, text, &subjects[ACTION_WRITE], "Write this file", "PATH" },
        { "fetch", 0, 0, text, &subjects[ACTION_FETCH], "Fetch this address", "URL" },
        { "mcp", 0, 0, text, &subjects[ACTION_MCP], "Call this tool of a stand-in for the server",
          "SERVER/TOOL" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "[-- 'SCRIPT']",
        .summary = "Have the real agent try one action under your settings, offline and in a "
                   "throwaway copy.\n"
                   "Says what happened, which line decided it, and the narrowest rule that stops "
                   "it asking.",
        .example = "permatrix try -- 'npm test && git push'\n"
                   "permatrix try --read .env --json",
        .options = options,
    };
    struct check_request request = check_options_parse(&common, &usage, &argc, &argv);
    request.folder = folder ?: ".";
    request.expect_paths = (const char *const[]){ NULL };
    if (argc > 1)
        subjects[ACTION_COMMAND] =
            argc == 2 ? g_strdup(argv[1]) : text_shell_command((const char *const *)argv + 1);
    g_autoptr(arena) arena = arena_new();
    enum action_kind kind = ACTION_COMMAND;
    size_t count = 0;
    for (enum action_kind each = ACTION_COMMAND; each <= ACTION_MCP; each++) {
        count += arena_text(arena, subjects[each]) != NULL;
        kind = subjects[each] ? each : kind;
    }
    if (count != 1)
        cli_refuse(&usage, "give one action: a script, --read, --write, --fetch or --mcp");

    g_autoptr(GError) error = NULL;
    const GPtrArray *agents = agents_find(arena, &request, &error);
    const struct checked_agent *agent = agents ? agents->pdata[0] : NULL;
    if (agents && agents->len > 1)
        error_set(&error, "there are settings for several agents; choose one, as with --target %s",
                  agent->selection->target->name);
    struct action action;
    if (!agent || error ||
        !action_from_user(agent->inquiry->settings->tree, kind, subjects[kind], &action, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autoptr(json_t) decision = decision_explain(agent, &action, &error);
    check_options_finish(&common);
    if (!decision)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);
    g_autoptr(GString) report = g_string_new(NULL);
    g_autofree char *words = json ? NULL : settings_report_try(decision);
    if (json)
        json_append(report, decision);
    printf("%s%s", report->str, words ?: "\n");
    return STATUS_CONFORMS;
}
