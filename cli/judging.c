#include "cli/judging.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "base/glob.h"
#include "base/system.h"
#include "base/text.h"
#include "base/version.h"
#include "reports/junit.h"

enum {
    MAX_JOBS = 256,
    PROGRESS_INTERVAL_US = 100 * 1000,
};

void judging_clear(judging *judging)
{
    g_strfreev(judging->only);
    g_strfreev(judging->expose);
    g_free(judging->out);
    g_free(judging->rerun);
    baseline_free(judging->baseline);
    record_free(judging->record);
}

/* The command as it was given, less the options that choose cells or store results. */
static char *rerun_command(int argc, char **argv)
{
    static const char *const dropped[] = { "--only", "--out", "--jobs", "--shard", NULL };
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

void judging_parse(judging *judging, const struct cli_usage *usage, int *argc, char ***argv)
{
    g_autofree char *baseline_path = NULL;
    const GOptionEntry common[] = {
        { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &judging->only,
          "Run only the cells whose id matches; '*' crosses '/'", "GLOB" },
        { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
          "Accept the deviations in this file, in place of any shipped for the release", "FILE" },
        { "no-baseline", 0, 0, G_OPTION_ARG_NONE, &judging->no_baseline,
          "Do not use the baseline shipped for the release", NULL },
        { "jobs", 0, 0, G_OPTION_ARG_INT, &judging->jobs,
          "Parallel workers (default: by the number of processors)", "N" },
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &judging->out,
          "Write run.json, results.jsonl and junit.xml there", "DIR" },
        { "expose", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &judging->expose,
          "Keep this file or folder readable inside the worlds", "PATH" },
        { "no-isolation", 0, 0, G_OPTION_ARG_NONE, &judging->no_isolation,
          "Run on the host itself; only for a disposable machine", NULL },
    };
    g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (const GOptionEntry *own = usage->options; own && own->long_name; own++)
        g_array_append_vals(options, own, 1);
    g_array_append_vals(options, common, G_N_ELEMENTS(common));
    struct cli_usage whole = *usage;
    whole.options = (const GOptionEntry *)options->data;

    refuse_repeats(&whole, *argc, *argv);
    judging->rerun = rerun_command(*argc, *argv);
    judging->jobs = INT_MIN;
    cli_parse(&whole, argc, argv);
    judging->jobs_given = judging->jobs != INT_MIN;
    if (!judging->jobs_given)
        judging->jobs = (int)MIN(system_processors(), MAX_JOBS);
    if (judging->jobs < 1 || judging->jobs > MAX_JOBS)
        cli_refuse(usage, "--jobs must be from 1 to %d", MAX_JOBS);
    if (baseline_path && judging->no_baseline)
        cli_refuse(usage, "give either --baseline or --no-baseline, not both");
    g_autoptr(GError) error = NULL;
    judging->baseline = baseline_path ? baseline_load(baseline_path, &error) : NULL;
    if (error)
        cli_refuse(usage, "%s", error->message);
}

bool judging_selects(const judging *judging, const char *id)
{
    return !judging->only || glob_match_any((const char *const *)judging->only, id);
}

static bool check_glob(const char *glob, const GPtrArray *ids, GError **error)
{
    for (size_t i = 0; i < ids->len; i++) {
        if (glob_match(glob, ids->pdata[i]))
            return true;
    }
    return error_set(error,
                     "--only '%s' matches no cell, so nothing ran; a glob must "
                     "cover a whole id, such as %s",
                     glob, ids->len ? (const char *)ids->pdata[0] : "-");
}

/* Each choice in braces is checked too, or a slip in one would leave its cells out in silence. */
bool judging_check_only(const judging *judging, const GPtrArray *ids, GError **error)
{
    for (char **glob = judging->only; glob && *glob; glob++) {
        if (!check_glob(*glob, ids, error))
            return false;
        for (const char *list = *glob; (list = glob_next_list(list)); list = strchr(list, '}')) {
            g_auto(GStrv) narrower = glob_split_list(*glob, list);
            for (size_t i = 0; narrower[i]; i++) {
                if (!check_glob(narrower[i], ids, error))
                    return false;
            }
        }
    }
    return true;
}

bool judging_world(const judging *judging, program_needs *needs, struct world_spec *world,
                   GError **error)
{
    for (size_t i = 0; judging->expose && judging->expose[i]; i++) {
        if (!program_expose(needs, judging->expose[i], error))
            return false;
    }
    world->kind = judging->no_isolation ? WORLD_PLAIN : WORLD_ISOLATED;
    world->exposed = (const char *const *)needs->exposed->pdata;
    return true;
}

bool judging_begin(judging *judging, json_t *facts, size_t cells, GError **error)
{
    struct utsname host;
    uname(&host);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    json_object_update_new(
        facts, json_pack("{s:s, s:s, s:I, s:{s:s, s:s, s:s, s:s?, s:I, s:b, s:b}}", "permatrix",
                         PERMATRIX_VERSION, "started", started, "cells", (json_int_t)cells, "host",
                         "system", host.sysname, "kernel", host.release, "machine", host.machine,
                         "distribution", system, "processors", (json_int_t)system_processors(),
                         "root", geteuid() == 0, "isolated", !judging->no_isolation));
    if (judging->only)
        json_object_set_new(facts, "only", json_from_strv((const char *const *)judging->only));
    judging->record = record_new(facts);
    return !judging->out || record_attach(judging->record, judging->out, error);
}

static void show_progress(judging *judging)
{
    gint64 now_us = g_get_monotonic_time();
    if (now_us - judging->progress_shown_us < PROGRESS_INTERVAL_US || !isatty(STDERR_FILENO))
        return;
    judging->progress_shown_us = now_us;
    struct tally tally = record_tally(judging->record);
    fprintf(stderr, "\r%zu of %lld cells, %zu passed\033[K", tally.total,
            (long long)json_integer_value(json_object_get(judging->record->facts, "cells")),
            tally.verdicts[VERDICT_PASS]);
}

bool judging_add(judging *judging, result *result, GError **error)
{
    if (!result->rerun) {
        g_autofree char *id = text_shell_word(result->id);
        result->rerun = g_strdup_printf("%s --only %s", judging->rerun, id);
    }
    bool stored = record_add(judging->record, result, error);
    show_progress(judging);
    return stored;
}

static bool store(const judging *judging, GError **error)
{
    if (!judging->out)
        return true;
    g_autofree char *path = g_build_filename(judging->out, "junit.xml", NULL);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, judging->record);
    g_autofree char *xml = junit_render(runs);
    return record_save(judging->record, error) &&
           g_file_set_contents_full(path, xml, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

int judging_end(judging *judging, char *(*render)(const record *), const GError *stopped)
{
    record *record = judging->record;
    if (judging->progress_shown_us)
        fputs("\r\033[K", stderr);
    bool complete = !stopped && g_tree_nnodes(record->results) ==
                                    json_integer_value(json_object_get(record->facts, "cells"));
    json_object_set_new(record->facts, "complete", json_boolean(complete));

    g_autoptr(GError) error = NULL;
    if (!judging->baseline && !judging->no_baseline)
        judging->baseline = baseline_built_in(record->facts, &error);
    if (judging->baseline)
        baseline_apply(judging->baseline, record);
    bool stored = !error && store(judging, &error);
    if (g_tree_nnodes(record->results) > 0 || !stopped) {
        g_autofree char *report = render(record);
        fputs(report, stdout);
        fflush(stdout);
    }
    if (stopped)
        return cli_fail(STATUS_UNJUDGED, "%s", stopped->message);
    return stored ? (int)judging_status(record) : cli_fail(STATUS_UNJUDGED, "%s", error->message);
}

enum exit_status judging_status(const record *record)
{
    enum standing standing = record_standing(record);
    if (standing == STANDING_CONFORMS)
        return STATUS_CONFORMS;
    return standing == STANDING_DIFFERS ? STATUS_DIFFERS : STATUS_UNJUDGED;
}
