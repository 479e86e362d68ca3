#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/explore_summary.h"
#include "cli/run_options.h"
#include "harness/agent/names.h"

enum {
    DEFAULT_TIME_S = 60,
    TIME_MAX_S = 30 * 24 * 3600,
};

typedef struct options {
    char *target, *program, *backend, *seed, *cells, *time, *findings, *shard, *out;
    char **against, **baselines, **grammars, **expose;
} options;

static void options_clear(options *given)
{
    char *texts[] = { given->target, given->program,  given->backend, given->seed, given->cells,
                      given->time,   given->findings, given->shard,   given->out };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    char **lists[] = { given->against, given->baselines, given->grammars, given->expose };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, options_clear)

struct number {
    const char *option, *text;
    guint64 least, most, fallback;
};

static guint64 read_number(const struct cli_usage *usage, struct number number)
{
    guint64 value = number.fallback;
    if (number.text &&
        !g_ascii_string_to_unsigned(number.text, 10, number.least, number.most, &value, NULL))
        cli_refuse(usage,
                   "--%s must be a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT,
                   number.option, number.least, number.most);
    return value;
}

static bool load_grammar(char **paths, grammar **loaded, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)toml_free);
    for (; paths && *paths; paths++) {
        toml_file *file = toml_load(*paths, error);
        if (!file)
            return false;
        g_ptr_array_add(files, file);
    }
    *loaded = grammar_new(g_steal_pointer(&files), error);
    return *loaded != NULL;
}

static bool load_baselines(char **paths, GPtrArray *known, GError **error)
{
    for (; paths && *paths; paths++) {
        g_autoptr(toml_file) file = toml_load(*paths, error);
        if (!file || !cause_read_baseline(file, known, error))
            return false;
    }
    return true;
}

static void selection_free(void *selection)
{
    selection_clear(selection);
    g_free(selection);
}

/* The tested target comes first. */
static bool load_targets(const options *given, search *search, const grammar *grammar,
                         GPtrArray *selections, GError **error)
{
    selection tested = { .target_name = g_strdup(given->target),
                         .program = g_strdup(given->program),
                         .backend = g_strdup(given->backend) };
    g_ptr_array_add(selections, g_memdup2(&tested, sizeof tested));
    for (char **name = given->against; name && *name; name++) {
        if (strcmp(*name, "explain") == 0)
            search->checks_explain = true;
        else
            g_ptr_array_add(selections, g_memdup2(&(selection){ .target_name = g_strdup(*name) },
                                                  sizeof(selection)));
    }
    for (size_t i = 0; i < selections->len; i++) {
        if (!selection_load_target(selections->pdata[i], error))
            return false;
    }
    const target *target = ((const selection *)selections->pdata[0])->target;
    for (size_t s = 0; s < grammar->symbols->len; s++) {
        const GPtrArray *productions = ((struct symbol *)grammar->symbols->pdata[s])->productions;
        for (size_t p = 0; p < productions->len; p++) {
            const struct production *production = productions->pdata[p];
            if (!names_check_layer(target, production->file, production->written, error))
                return false;
        }
    }
    return !search->checks_explain || batch_explained_as(grammar, target) ||
           error_set(error, "explain does not predict %s; compare it with another release",
                     target->name);
}

static bool save_causes(const search *search, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    g_ptr_array_extend(causes, (GPtrArray *)search->known, NULL, NULL);
    for (size_t i = 0; search->findings && i < search->findings->len; i++)
        g_ptr_array_add(causes, ((const finding *)search->findings->pdata[i])->cause);
    g_autofree char *text = cause_format_baseline(causes);
    g_autofree char *path = g_build_filename(folder, "causes.toml", NULL);
    return g_file_set_contents(path, text, -1, error);
}

static bool prepare_folder(const char *folder, GError **error)
{
    g_autofree char *cases = g_build_filename(folder, "cases", NULL);
    return (g_mkdir_with_parents(cases, 0777) == 0 && access(cases, W_OK) == 0) ||
           error_set_errno(error, "--out: cannot write in %s", cases);
}

/* Each finding is saved at once, so that no way of ending the search loses it. */
static bool on_progress(const search *search, const finding *found, GError **error)
{
    const char *folder = search->data;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%zu cells, %u found\033[K\r",
                search->refused + search->asked + search->ran, search->findings->len);
    if (!found || !folder)
        return true;
    g_autofree char *path = g_strdup_printf("%s/cases/%s.toml", folder, found->name);
    return (!found->case_text || g_file_set_contents(path, found->case_text, -1, error)) &&
           save_causes(search, folder, error);
}

static int explore(search *search, const char *folder)
{
    g_autoptr(GError) error = NULL;
    gint64 start_us = g_get_monotonic_time();
    bool finished = search_run(search, &error);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    g_autofree char *report = explore_summary(search, folder, g_get_monotonic_time() - start_us);
    fputs(report, stdout);
    fflush(stdout);
    size_t judged = search->refused + search->asked + search->ran;
    if (!finished)
        cli_fail(STATUS_UNJUDGED, "%s", error->message);
    if (search->findings->len > 0)
        return STATUS_DIFFERS;
    return finished && judged > 0 && search->unjudged == 0 ? STATUS_CONFORMS : STATUS_UNJUDGED;
}

int command_explore(int argc, char **argv)
{
    g_auto(options) given = { 0 };
    int jobs = INT_MIN;
    const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
    g_autofree char *backend_help = cli_backend_help("Our own sandbox's backend");
    const GOptionEntry entries[] = {
        TARGET_OPTION(&given.target),
        { "program", 0, 0, text, &given.program, "The target's executable", "PATH" },
        { "backend", 0, 0, text, &given.backend, backend_help, "NAME" },
        { "against", 0, 0, list, &given.against,
          "Look only for differences from this target, or from what 'explain' predicts", "TARGET" },
        { "seed", 0, 0, text, &given.seed, "Draw the cells from this number (default: any)", "N" },
        { "cells", 0, 0, text, &given.cells, "Stop after this many cells", "N" },
        { "time", 0, 0, text, &given.time,
          "Start no cell after this long (default: 60, unless --cells is given)", "SECONDS" },
        { "findings", 0, 0, text, &given.findings, "Stop at this many new findings", "N" },
        { "shard", 0, 0, text, &given.shard, "Run the Ith of N parts of the seed's cells", "I/N" },
        { "baseline", 0, 0, list, &given.baselines, "Keep the causes in this file quiet", "FILE" },
        { "grammar", 0, 0, list, &given.grammars, "Add the productions in this file", "FILE" },
        { "jobs", 0, 0, G_OPTION_ARG_INT, &jobs,
          "Parallel workers (default: one for each processor)", "N" },
        { "out", 0, 0, text, &given.out,
          "Write causes.toml there, and add a case for each finding to cases/", "DIR" },
        { "expose", 0, 0, list, &given.expose,
          "Keep this file or folder readable inside the worlds", "PATH" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary = "Try generated settings and calls on a target, and shrink each fault to a case.",
        .example = "permatrix explore --target claude-code@2.1.358 --time 600 --out found\n"
                   "permatrix explore --target codex@0.177.4 --against codex@0.125.0 --seed 1",
        .options = entries,
    };
    run_options_parse_with(&usage, NULL, 0, &argc, &argv);
    if (given.shard && !given.seed)
        cli_refuse(&usage, "shards must draw from one seed; add --seed");
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(grammar) grammar = NULL;
    g_autoptr(GPtrArray) selections = g_ptr_array_new_with_free_func(selection_free);
    g_autoptr(GPtrArray) testbeds = g_ptr_array_new_with_free_func((GDestroyNotify)testbed_free);
    g_auto(search) search = {
        .testbeds = testbeds,
        .known = known,
        .seed = read_number(&usage,
                            (struct number){ "seed", given.seed, 0, G_MAXUINT64, g_random_int() }),
        .shard = { 1, 1 },
        .max_cells = read_number(
            &usage, (struct number){ "cells", given.cells, 1, G_MAXUINT32, G_MAXUINT64 }),
        .max_findings = read_number(
            &usage, (struct number){ "findings", given.findings, 1, G_MAXUINT32, G_MAXUINT32 }),
        .progress = on_progress,
        .data = given.out,
    };
    guint64 time_s = read_number(&usage, (struct number){ "time", given.time, 1, TIME_MAX_S,
                                                          given.cells ? 0 : DEFAULT_TIME_S });
    size_t workers = run_options_workers(&usage, jobs) ?: system_processors();

    g_autoptr(GError) error = NULL;
    g_autoptr(program_needs) exposable = program_needs_new();
    if (!program_expose_all(exposable, given.expose, &error) ||
        !load_grammar(given.grammars, &grammar, &error) ||
        (given.shard && !shard_parse(given.shard, &search.shard, &error)) ||
        !load_baselines(given.baselines, known, &error) ||
        !load_targets(&given, &search, grammar, selections, &error) ||
        (given.out &&
         (!prepare_folder(given.out, &error) || !save_causes(&search, given.out, &error))))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    for (size_t i = 0; i < selections->len; i++) {
        testbed *made = testbed_new(grammar, selections->pdata[i], given.expose, workers, &error);
        if (!made)
            return cli_fail(STATUS_UNJUDGED, "%s", error->message);
        g_ptr_array_add(testbeds, made);
    }
    search.grammar = grammar;
    search.deadline_us =
        time_s ? g_get_monotonic_time() + (gint64)time_s * G_USEC_PER_SEC : G_MAXINT64;
    return explore(&search, given.out);
}
