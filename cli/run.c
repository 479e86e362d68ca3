#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/judging.h"
#include "harness/runner.h"
#include "reports/terminal.h"

enum {
    TIMEOUT_MAX_S = 3600
};

static bool on_judged(result *judged, void *judging, GError **error)
{
    return judging_add(judging, judged, error);
}

static bool break_all(judging *judging, const GPtrArray *cells, const GError *cause, GError **error)
{
    for (size_t i = 0; i < cells->len; i++) {
        result *broken = cell_result(cells->pdata[i]);
        result_set(broken, VERDICT_BROKEN, "the target is missing: %s", cause->message);
        if (!judging_add(judging, broken, error))
            return false;
    }
    return true;
}

static GPtrArray *select_cells(const choice *choice, const judging *judging, GError **error)
{
    g_autoptr(GPtrArray) all = choice_cells(choice);
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++) {
        struct cell *cell = all->pdata[i];
        g_ptr_array_add(ids, cell->id);
        if (judging_selects(judging, cell->id))
            g_ptr_array_add(selected, cell);
    }
    return judging_check_only(judging, ids, error) ? g_steal_pointer(&selected) : NULL;
}

static int run(choice *choice, judging *judging)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) cells = select_cells(choice, judging, &error);
    if (!cells)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);

    g_autoptr(GError) missing = NULL;
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *program = choice_find_program(choice, needs, &missing);
    struct world_spec world = { .etc_names = (const char *const *)choice->target->etc_names };
    if (!judging_world(judging, needs, &world, &error) ||
        !judging_begin(judging,
                       json_pack("{s:s, s:s?, s:s*, s:o}", "target", choice->target->name,
                                 "version", choice->version, "backend", choice->backend, "suites",
                                 choice_describe_suites(choice)),
                       cells->len, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);

    const struct subject subject = { choice->target, program, needs->path->str, &world };
    const struct runner_spec spec = { &subject, cells, (size_t)judging->jobs, on_judged, judging };
    if (program)
        runner_run(&spec, &choice->version, &error);
    else
        break_all(judging, cells, missing, &error);
    json_object_set_new(judging->record->facts, "version", json_pack("s?", choice->version));
    return judging_end(judging, terminal_render, error);
}

int command_run(int argc, char **argv)
{
    g_auto(choice) choice = { 0 };
    g_auto(judging) judging = { 0 };
    double timeout_s = 0;
    const GOptionEntry options[] = {
        CHOICE_OPTIONS(&choice),
        { "program", 0, 0, G_OPTION_ARG_FILENAME, &choice.program, "The target's executable",
          "PATH" },
        { "backend", 0, 0, G_OPTION_ARG_FILENAME, &choice.backend,
          "The engine's sandbox: native (the default), bwrap or landlock", "NAME" },
        { "timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout_s,
          "Give up on a cell after this long (default: the target's, 15)", "SECONDS" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Run cells on a target, each for real, and compare what happens with the tables.",
        .example = "permatrix run --suite matrix\n"
                   "permatrix run --target codex@0.177.4 --only 'matrix/never/*' --out results",
        .options = options,
    };
    judging_parse(&judging, &usage, &argc, &argv);
    if (!(timeout_s >= 0 && timeout_s <= TIMEOUT_MAX_S))
        return cli_fail(STATUS_BAD_INPUT, "--timeout must be at most %d seconds", TIMEOUT_MAX_S);

    g_autoptr(GError) error = NULL;
    if (!choice_load(&choice, (const char *const *)judging.only, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    if (timeout_s > 0)
        choice.target->timeout_ms = (unsigned)(timeout_s * 1000);
    return run(&choice, &judging);
}
