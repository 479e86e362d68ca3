#include "cli/run_options.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "reports/junit.h"
#include "reports/terminal.h"
#include "sandbox/sandbox.h"

enum {
    JOBS_MAX = 256,
    REPEAT_MAX = 1000,
    PROGRESS_INTERVAL_US = 100 * 1000,
};

/* The command as it was given, less the options that choose cells or store results. */
static char *rerun_command(int argc, char **argv)
{
    static const char *const dropped[] = { "--suite", "--only",    "--out", "--jobs",
                                           "--shard", "--shuffle", NULL };
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(words, program_invocation_name);
    for (int i = 0; i < argc; i++) {
        g_autofree char *option = g_strndup(argv[i], strcspn(argv[i], "="));
        if (!g_strv_contains(dropped, option))
            g_ptr_array_add(words, argv[i]);
        else if (!strchr(argv[i], '='))
            i++;
    }
    return text_shell_command((const char *const *)words->pdata);
}

/* Some options add up when repeated. Of the others, only the last would be tested. */
static void refuse_repeats(const struct cli_usage *usage, int argc, char **argv)
{
    for (const GOptionEntry *option = usage->options; option->long_name; option++) {
        size_t count = 0, length = strlen(option->long_name);
        for (int i = 0; i < argc && option->arg == G_OPTION_ARG_FILENAME; i++)
            count += g_str_has_prefix(argv[i], "--") && strcspn(argv[i] + 2, "=") == length &&
                     g_str_has_prefix(argv[i] + 2, option->long_name);
        if (count > 1)
            cli_refuse(usage, "--%s takes one value; give it once", option->long_name);
    }
}

void run_options_outdate(const struct cli_usage *usage, int argc, char **argv)
{
    const char *const *words = (const char *const *)argv;
    if (g_strv_contains(words, "--help") || g_strv_contains(words, "-h"))
        return;
    for (int i = 0; i < argc; i++) {
        const char *folder = g_str_has_prefix(argv[i], "--out=") ? strchr(argv[i], '=') + 1 : NULL;
        if (strcmp(argv[i], "--out") == 0)
            folder = argv[++i];
        /* A command that takes operands may be about to read that very folder. */
        for (int other = 1; folder && usage->operands && other < argc; other++) {
            if (other != i && file_is_same(argv[other], folder))
                folder = NULL;
        }
        g_autoptr(GError) error = NULL;
        if (folder && *folder && !run_outdate(folder, &error))
            cli_refuse(usage, "%s", error->message);
    }
}

static void show_progress(const run *run)
{
    static gint64 shown_us;
    gint64 now_us = g_get_monotonic_time();
    if (now_us - shown_us < PROGRESS_INTERVAL_US)
        return;
    shown_us = now_us;
    struct tally tally = run_tally(run);
    /* The cursor goes back to the start, so that whatever comes next replaces the line. */
    fprintf(stderr, "%zu of %lld cells, %zu passed\033[K\r", tally.total,
            (long long)json_integer_value(json_object_get(run->metadata, "cells")),
            tally.verdicts[VERDICT_PASS]);
}

void run_options_parse_with(const struct cli_usage *usage, const GOptionEntry *further,
                            size_t count, int *argc, char ***argv)
{
    g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (const GOptionEntry *own = usage->options; own->long_name; own++)
        g_array_append_vals(options, own, 1);
    g_array_append_vals(options, further, count);
    struct cli_usage whole = *usage;
    whole.options = (const GOptionEntry *)options->data;
    refuse_repeats(&whole, *argc, *argv);
    cli_parse(&whole, argc, argv);
}

size_t run_options_workers(const struct cli_usage *usage, int jobs)
{
    if (jobs != INT_MIN && (jobs < 1 || jobs > JOBS_MAX))
        cli_refuse(usage, "--jobs must be from 1 to %d", JOBS_MAX);
    return (size_t)MAX(jobs, 0);
}

void run_options_parse(run_plan *plan, selection *selection, const struct cli_usage *usage,
                       int *argc, char ***argv)
{
    g_autofree char *baseline_path = NULL;
    g_autofree char *shard = NULL;
    g_autofree char *seed = NULL;
    g_autofree char *backend_help = cli_backend_help("Our own sandbox's backend");
    gboolean no_baseline = FALSE, no_isolation = FALSE;
    int jobs = INT_MIN, rounds = 1;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry common[] = {
        { "program", 0, 0, text, &selection->program, "The target's executable", "PATH" },
        { "backend", 0, 0, text, &selection->backend, backend_help, "NAME" },
        CASE_OPTIONS(selection),
        { "shard", 0, 0, text, &shard, "Run the Ith of N even parts, counting from 1; see 'merge'",
          "I/N" },
        { "repeat", 0, 0, G_OPTION_ARG_INT, &rounds,
          "Run each cell N times; one whose outcome varies is flaky", "N" },
        { "shuffle", 0, 0, text, &seed, "Run the cells in a random order, drawn from this number",
          "SEED" },
        { "baseline", 0, 0, text, &baseline_path,
          "Accept the deviations in this file, in place of the release's built-in baseline",
          "FILE" },
        { "no-baseline", 0, 0, G_OPTION_ARG_NONE, &no_baseline,
          "Do not use the release's built-in baseline", NULL },
        { "jobs", 0, 0, G_OPTION_ARG_INT, &jobs,
          "Parallel workers (default: by the number of processors)", "N" },
        { "out", 0, 0, text, &plan->out, "Write run.json, results.jsonl and junit.xml there",
          "DIR" },
        { "expose", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &plan->expose,
          "Keep this file or folder readable inside the worlds", "PATH" },
        { "no-isolation", 0, 0, G_OPTION_ARG_NONE, &no_isolation,
          "Run on the host itself; only for a disposable machine", NULL },
    };
    plan->rerun = rerun_command(*argc, *argv);
    run_options_parse_with(usage, common, G_N_ELEMENTS(common), argc, argv);
    plan->workers = run_options_workers(usage, jobs);
    if (rounds < 1 || rounds > REPEAT_MAX)
        cli_refuse(usage, "--repeat must be from 1 to %d", REPEAT_MAX);
    if (baseline_path && no_baseline)
        cli_refuse(usage, "give either --baseline or --no-baseline, not both");
    plan->rounds = (size_t)rounds;
    plan->shuffles = seed != NULL;
    guint64 number = 0;
    if (seed && !g_ascii_string_to_unsigned(seed, 10, 0, G_MAXUINT32, &number, NULL))
        cli_refuse(usage, "--shuffle must be a number from 0 to %u", G_MAXUINT32);
    plan->seed = (guint32)number;
    plan->no_isolation = no_isolation;
    plan->baseline.takes_built_in = !no_baseline;
    plan->progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    g_autoptr(GError) error = NULL;
    if (baseline_path)
        plan->baseline.given = baseline_load(baseline_path, &error);
    if (error || (shard && !shard_parse(shard, &plan->shard, &error)))
        cli_refuse(usage, "%s", error->message);
}

bool run_options_load_sandbox(selection *selection, GError **error)
{
    bool is_ours = !selection->wrap && !selection->sandbox_name;
    if (selection->backend ? !is_ours : selection->wrap && selection->sandbox_name)
        return error_set(error, "give only one of --backend, --wrap and --sandbox");
    if (is_ours) {
        const struct sandbox_backend *backend = sandbox_backend_find(selection->backend, error);
        if (!backend)
            return false;
        g_free(selection->backend);
        selection->backend = g_strdup(sandbox_backend_name(backend));
    }
    return selection_load_guarantees(selection, error);
}

int run_options_refuse(const GError *error)
{
    bool is_hosts_fault = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC) ||
                          error->code == ENOSPC || error->code == ENOTSUP;
    return cli_fail(is_hosts_fault ? STATUS_UNJUDGED : STATUS_BAD_INPUT, "%s", error->message);
}

int run_options_execute(const run_plan *plan, selection *selection)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(run) done = run_plan_execute(plan, selection, &error);
    if (plan->progress)
        fputs("\033[K", stderr);
    return done ? run_options_finish(done, error) : run_options_refuse(error);
}

int run_options_finish(run *run, const GError *stopped)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, run);
    g_autofree char *junit = run->folder ? junit_render(runs) : NULL;
    g_autoptr(GError) error = NULL;
    run_save(run, junit, &error);
    if (g_tree_nnodes(run->results) > 0 || !stopped) {
        g_autofree char *report = terminal_render(run);
        fputs(report, stdout);
        fflush(stdout);
    }
    if (stopped || error)
        return cli_fail(STATUS_UNJUDGED, "%s", (stopped ? stopped : error)->message);
    return exit_status_for(run_status(run));
}

enum exit_status exit_status_for(enum run_status status)
{
    if (status == RUN_CONFORMS)
        return STATUS_CONFORMS;
    return status == RUN_DIFFERS ? STATUS_DIFFERS : STATUS_UNJUDGED;
}
