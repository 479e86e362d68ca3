#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/secret.h"
#include "check/audit/proof.h"
#include "check/audit/render.h"
#include "cli/commands.h"
#include "cli/config_options.h"

static const char *const FORMATS[] = { "text", "json", "sarif", NULL };
static char *(*const RENDERERS[])(const audit *, enum severity) = { audit_render_text,
                                                                    audit_render_json,
                                                                    audit_render_sarif };

/* A mistyped name is bad usage, not a finding about the rules. */
static bool check_readable(char **paths, GError **error)
{
    for (; paths && *paths; paths++) {
        if (access(*paths, R_OK) != 0)
            return error_set_errno(error, "cannot read %s", *paths);
        if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
            return error_set(error, "%s is a folder; name each file, or set CODEX_HOME", *paths);
    }
    return true;
}

static bool add_expectations(audit *audit, char **paths, GError **error)
{
    for (; paths && *paths; paths++)
        if (!audit_expect_file(audit, *paths, error))
            return false;
    return true;
}

static int fail(int status, const GError *error)
{
    g_autofree char *message = secret_redact(error->message);
    return cli_fail(status, "%s", message);
}

int command_audit(int argc, char **argv)
{
    g_auto(GStrv) rules_paths = NULL;
    g_auto(GStrv) expect_paths = NULL;
    g_autofree char *format_name = NULL;
    g_autofree char *level_name = NULL;
    gboolean json = false;
    g_auto(selection) selection = { 0 };
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        { "rules", 'r', 0, texts, &rules_paths,
          "Audit this file, not your configuration; may be repeated", "FILE" },
        { "expect", 0, 0, texts, &expect_paths, "Also check these expectations; may be repeated",
          "FILE" },
        { "level", 0, 0, text, &level_name,
          "Show and fail on findings down to: error, warning (the default) or note", "LEVEL" },
        { "format", 0, 0, text, &format_name, "text (the default), json or sarif", "FORMAT" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "The same as --format json", NULL },
        { "target", 0, 0, text, &selection.target_name,
          "Try each example, without running it, on: codex, engine or a description's path",
          "NAME[@VERSION]" },
        { "program", 0, 0, text, &selection.program, "The target's executable", "PATH" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary = "Find where your config.toml and rules do not do what they seem to. Exits 1 if "
                   "it shows a finding.",
        .example = "permatrix audit\n"
                   "permatrix audit --rules .codex/rules/team.rules --format sarif\n"
                   "permatrix audit --expect expectations.toml --target codex",
        .options = options,
    };
    const struct config_request request = cli_parse_with_config(&usage, &argc, &argv);

    g_autoptr(GError) error = NULL;
    size_t format = 0, lowest = SEVERITY_WARNING;
    if (!cli_choose("--format", json && !format_name ? "json" : format_name, FORMATS, &format,
                    &error) ||
        !cli_choose("--level", level_name, severity_names, &lowest, &error) ||
        !check_readable(rules_paths, &error))
        return fail(STATUS_BAD_INPUT, error);
    g_autoptr(audit) audit = audit_run(&request, (const char *const *)rules_paths, &error);
    if (!audit || !add_expectations(audit, expect_paths, &error))
        return fail(STATUS_BAD_INPUT, error);
    if (selection.program && !selection.target_name)
        return cli_fail(STATUS_BAD_INPUT, "--program needs --target");
    if (selection.target_name && !selection_load_target(&selection, &error))
        return fail(STATUS_BAD_INPUT, error);
    bool is_judged = !selection.target_name || audit_prove(audit, &selection, lowest, &error);
    audit_conclude(audit);

    g_autofree char *report = RENDERERS[format](audit, lowest);
    fputs(report, stdout);
    if (!is_judged)
        return fail(STATUS_UNJUDGED, error);
    for (enum severity severity = 0; severity <= lowest; severity++)
        if (audit_count(audit, severity) > 0)
            return STATUS_DIFFERS;
    return STATUS_CONFORMS;
}
