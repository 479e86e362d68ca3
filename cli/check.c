#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "check/check.h"
#include "cli/check_options.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "reports/junit.h"
#include "reports/settings_report.h"

static char *render_json(const json_t *report)
{
    GString *text = g_string_new(NULL);
    json_append(text, report);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

static const char *const format_names[] = { "text", "json", "sarif", "markdown", "html", NULL };
static const struct format {
    char *(*render)(const json_t *report);
    const char *file; /* under --out; NULL for none */
} formats[] = {
    { settings_report_text, NULL },         { render_json, "check.json" },
    { check_render_sarif, "check.sarif" },  { settings_report_markdown, "check.md" },
    { settings_report_html, "check.html" },
};

/* Before anything is tried, so that a bad folder costs no time and no old report outlasts a
 * failure. */
static bool claim_folder(const char *folder, GError **error)
{
    g_autoptr(run) nothing = run_new(json_object());
    if (!run_attach(nothing, folder, error))
        return false;
    for (size_t i = 1; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *path = g_build_filename(folder, formats[i].file, NULL);
        if (!file_remove_tree(path, error))
            return false;
    }
    return true;
}

static bool store_results(const char *folder, run *results, const json_t *report, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, results);
    g_autofree char *junit = junit_render(runs);
    if (!run_attach(results, folder, error) || !run_save(results, junit, error))
        return false;
    for (size_t i = 1; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *path = g_build_filename(folder, formats[i].file, NULL);
        g_autofree char *text = formats[i].render(report);
        if (!file_write(path, text, 0666, error))
            return false;
    }
    return true;
}

int command_check(int argc, char **argv)
{
    g_auto(check_options) common = { 0 };
    g_auto(GStrv) expect_paths = NULL;
    g_autofree char *against = NULL;
    g_autofree char *level_name = NULL;
    g_autofree char *format_name = NULL;
    g_autofree char *out = NULL;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        { "expect", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &expect_paths,
          "Take expectations from this file, not from the project's " EXPECTATIONS_FILE, "FILE" },
        { "against", 0, 0, text, &against,
          "Also fail if anything has loosened since this commit, whose expectations count",
          "GIT-REVISION" },
        { "level", 0, 0, text, &level_name,
          "Show and fail on findings down to: error, warning or note (default: notes do not fail)",
          "LEVEL" },
        { "format", 0, 0, text, &format_name, "text (the default), json, sarif, markdown or html",
          "FORMAT" },
        { "out", 0, 0, text, &out, "Write every format there, with results for 'diff' and 'bisect'",
          "DIR" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "[DIR]",
        .summary =
            "Try a project's rules and hooks on the real agent, offline and in a throwaway copy, "
            "and\nreport what does not hold. Exits 1 for a finding, and 3 if something could not "
            "be tried.",
        .example =
            "permatrix check\n"
            "permatrix check --target claude-code@latest --against origin/main --out results\n"
            "permatrix check --managed managed-settings.json",
        .options = options,
    };
    struct check_request request = check_options_parse(&common, &usage, &argc, &argv);
    if (argc > 2)
        cli_refuse(&usage, "name one project's folder");
    request.folder = argc > 1 ? argv[1] : ".";
    request.expect_paths = (const char *const *)expect_paths;
    request.against = against;

    g_autoptr(GError) error = NULL;
    g_autoptr(arena) arena = arena_new();
    size_t format = 0, lowest = SEVERITY_WARNING;
    const GPtrArray *agents = NULL;
    if ((out && !claim_folder(out, &error)) ||
        !cli_choose("--format", format_name, format_names, &format, &error) ||
        !cli_choose("--level", level_name, severity_names, &lowest, &error) ||
        !(agents = agents_find(arena, &request, &error)))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autoptr(json_t) report =
        check_run(&request, agents, level_name ? lowest : SEVERITY_NOTE, &error);
    check_options_finish(&common);
    if (!report)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);
    g_autofree char *rendered = formats[format].render(report);
    fputs(rendered, stdout);
    fflush(stdout);
    size_t i;
    json_t *agent;
    json_array_foreach (json_object_get(report, "agents"), i, agent) {
        /* The text has it already. */
        if (format > 0 && json_object_get(agent, "fault"))
            cli_fail(0, "%s could not be judged in full: %s", json_get_string(agent, "target"),
                     json_get_string(agent, "fault"));
    }
    g_autoptr(run) results = out ? check_results(&request, agents) : NULL;
    if (out && !store_results(out, results, report, &error))
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);
    return exit_status_for(check_status(report, lowest));
}
