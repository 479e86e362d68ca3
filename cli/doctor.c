#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "harness/agent/needs.h"
#include "harness/install.h"
#include "harness/selection.h"
#include "sandbox/selftest.h"

/* `problem` is NULL for what works. */
static json_t *check_new(const char *name, const GError *problem, const GPtrArray *limits)
{
    json_t *check = json_pack("{s:s, s:b, s:[]}", "name", name, "works", !problem, "limits");
    if (problem)
        json_object_set_new(check, "problem",
                            json_string_lossy(problem->message, strlen(problem->message)));
    for (size_t i = 0; limits && i < limits->len; i++)
        json_array_append_new(json_object_get(check, "limits"), json_string(limits->pdata[i]));
    return check;
}

static bool check_backend(const struct sandbox_backend *backend, json_t *checks)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) limits = g_ptr_array_new_with_free_func(g_free);
    bool works = selftest_run(backend, limits, &problem);
    json_array_append_new(checks, check_new(sandbox_backend_name(backend), problem, limits));
    return works;
}

static bool check_worlds(json_t *checks)
{
    g_autoptr(GError) problem = NULL;
    bool works = world_check(WORLD_ISOLATED, &problem);
    g_autoptr(GPtrArray) limits = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *tracing = works ? world_explain_tracing() : NULL;
    if (tracing)
        g_ptr_array_add(limits,
                        g_strconcat("They are made without namespaces, so probe cannot run, nor "
                                    "cells that need a mount or bubblewrap.\nThe cause: ",
                                    tracing, NULL));
    json_array_append_new(checks, check_new("worlds", problem, limits));
    return works;
}

/* Takes the selection with its target loaded. Installs nothing. */
static bool check_target(selection *selection, json_t *checks)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(program_needs) needs = program_needs_new();
    const char *package = json_get_string(selection->description, "package");
    g_autofree char *exact =
        selection->version ? install_resolve(package, selection->version, &problem) : NULL;
    if (exact && !install_is_cached(package, exact))
        error_set(&problem, "release %s is not installed; 'permatrix install' fetches it", exact);
    g_autofree char *program = problem ? NULL : selection_find_program(selection, needs, &problem);
    g_autoptr(GPtrArray) absent = needs_list_absent(selection->target, needs->path->str);
    g_autoptr(GString) text = g_string_new(problem ? problem->message : NULL);
    for (size_t i = 0; i < absent->len; i++)
        g_string_append_printf(
            text, "%s%s is not installed in %s, so the cells that need it cannot be judged",
            text->len ? "\n" : "", (char *)absent->pdata[i], needs->path->str);
    g_clear_error(&problem);
    if (text->len)
        error_set(&problem, "%s", text->str);
    json_array_append_new(checks, check_new("target", problem, NULL));
    return !problem;
}

/* Frees the lines. */
static void print_indented(GStrv lines)
{
    for (GStrv line = lines; *line; line++)
        printf("%-9s %s\n", "", *line);
    g_strfreev(lines);
}

static void print_check(const json_t *check)
{
    const char *problem = json_get_string(check, "problem");
    printf("%-9s %s%s\n", json_get_string(check, "name"), problem ? "FAILS" : "works",
           json_object_get(check, "default") ? ", and is the default here" : "");
    g_autofree char *harmless = text_printable(problem ? problem : "");
    print_indented(g_strsplit(harmless, "\n", -1));
    size_t i;
    json_t *limit;
    json_array_foreach (json_object_get(check, "limits"), i, limit)
        print_indented(g_strsplit(json_string_value(limit), "\n", -1));
}

int command_doctor(int argc, char **argv)
{
    g_autofree char *backend_name = NULL;
    g_autofree char *backend_help = cli_backend_help("The backend that decides the exit status");
    g_auto(selection) selection = { 0 };
    gboolean as_json = false;
    const GOptionEntry options[] = {
        { "backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, backend_help, "NAME" },
        { "target", 0, 0, G_OPTION_ARG_FILENAME, &selection.target_name,
          "Also look for this agent, and for the programs that its cells need", "NAME[@VERSION]" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the checks as JSON", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Try each sandbox backend, and the isolated worlds that run and probe need.\n"
            "Exits with 1 if the backend fails, and with 3 if only the worlds or the target do.",
        .example = "permatrix doctor\npermatrix doctor --backend bwrap --json\npermatrix doctor "
                   "--target claude-code",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    g_autoptr(GError) error = NULL;
    const struct sandbox_backend *chosen = sandbox_backend_find(backend_name, &error);
    if (!chosen || (selection.target_name && !selection_load_target(&selection, &error)))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);

    g_autoptr(permission_profile) workspace = profile_new(PROFILE_WORKSPACE);
    const struct sandbox_backend *strongest =
        sandbox_backend_choose(sandbox_backend_find(NULL, NULL), workspace, NULL);
    if (chosen == sandbox_backend_find(NULL, NULL))
        chosen = strongest;

    g_autoptr(json_t) checks = json_array();
    bool chosen_works = false;
    const struct sandbox_backend *backend;
    for (size_t i = 0; (backend = sandbox_backend_at(i)); i++) {
        if (backend == chosen)
            chosen_works = check_backend(backend, checks);
        else if (sandbox_backend_runs_here(backend))
            check_backend(backend, checks);
        if (backend == strongest)
            json_object_set_new(json_array_get(checks, json_array_size(checks) - 1), "default",
                                json_true());
    }
    bool can_judge = check_worlds(checks);
    if (selection.target_name)
        can_judge &= check_target(&selection, checks);

    if (as_json)
        json_write_line(STDOUT_FILENO, checks);
    for (size_t i = 0; !as_json && i < json_array_size(checks); i++)
        print_check(json_array_get(checks, i));
    return !chosen_works ? STATUS_DIFFERS : !can_judge ? STATUS_UNJUDGED : STATUS_CONFORMS;
}
