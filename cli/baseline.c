#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/commands.h"
#include "matrix/results/baseline.h"
#include "reports/detail.h"

static const char new_file[] =
    "# Deviations from the tables that are known and accepted. 'observed' has the lists that "
    "differ.\n"
    "# A new deviation fails the run, and so does an entry that no longer holds.\n"
    "format = " G_STRINGIFY(BASELINE_FORMAT) "\n";

static const char pin[] = "# Only these cells may be unsupported; any other must be judged.\n"
                          "skipped = []\n";

/* A new file starts from the shipped baseline that the run used, whose reasons are worth keeping.
 */
static baseline *starting_point(const char *path, const run *run, size_t *copied, GError **error)
{
    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
        return baseline_load(path, error);
    g_autoptr(baseline) shipped =
        json_object_get(run->metadata, "baseline") ? baseline_built_in(run->metadata, NULL) : NULL;
    *copied = shipped ? shipped->entries->len : 0;
    g_autoptr(GString) text = g_string_new(shipped ? shipped->text->str : new_file);
    const char *format = strstr(text->str, "\nformat = ");
    g_string_insert(text, format ? strchr(format + 1, '\n') + 1 - text->str : 0, pin);
    return baseline_parse("baseline", text->str, text->len, error);
}

static void print_edits(const baseline *old, struct baseline_edits edits, bool have_reason)
{
    size_t entries = old->entries->len + edits.added - edits.dropped;
    printf("The baseline is written, with %zu %s: %zu new", entries,
           entries == 1 ? "entry" : "entries", edits.added);
    if (edits.narrowed)
        printf(", %zu narrowed", edits.narrowed);
    if (edits.dropped)
        printf("; dropped %zu that no longer held", edits.dropped);
    puts(edits.added && !have_reason ? ". Give each new entry its reason." : ".");
}

int command_baseline(int argc, char **argv)
{
    g_autofree char *reason = NULL;
    const GOptionEntry options[] = {
        { "reason", 0, 0, G_OPTION_ARG_FILENAME, &reason, "The reason to give new entries",
          "TEXT" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "DIR [FILE]",
        .summary =
            "Write a run's deviations to a baseline, or update one, keeping its comments.\n"
            "An entry is stale, and fails a run, once a cell of it passes or is gone. Name the\n"
            "results of that run to narrow or drop it. A new file starts from the release's\n"
            "built-in baseline, if it has one. Without FILE, print it.",
        .example = "permatrix run --target codex --out results\n"
                   "permatrix baseline results known.toml\n"
                   "permatrix run --target codex --baseline known.toml",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc < 2 || argc > 3)
        return cli_fail(STATUS_BAD_INPUT, "name a folder of results, and the baseline's file");
    const char *path = argv[2];

    g_autoptr(GError) error = NULL;
    g_autoptr(run) run = run_load(argv[1], &error);
    size_t copied = 0;
    struct baseline_edits edits = { 0 };
    g_autoptr(baseline) old = run ? starting_point(path, run, &copied, &error) : NULL;
    g_autofree char *text = old ? baseline_update(old, run, reason, &edits, &error) : NULL;
    /* Saving replaces the file, which must not cut a link to it. */
    g_autofree char *real_path = path ? realpath(path, NULL) : NULL;
    if (!text || (path && !g_file_set_contents(real_path ? real_path : path, text, -1, &error)))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autofree char *target = detail_target(run);
    if (copied)
        fprintf(path ? stdout : stderr, "Copied %zu %s from the built-in baseline of %s.\n", copied,
                copied == 1 ? "entry" : "entries", target);
    if (!path)
        fputs(text, stdout);
    else if (real_path && strcmp(text, old->text->str) == 0)
        puts("The baseline is up to date.");
    else
        print_edits(old, edits, reason != NULL);
    if (!old->skipped)
        cli_fail(0, "to have a run fail when it skips more cells, add 'skipped = []' above the "
                    "entries and update again");

    struct tally tally = run_tally(run);
    if (tally.unsteady || !run_is_complete(run))
        return cli_fail(
            STATUS_UNJUDGED,
            "the run has broken, flaky or unfinished cells, or the host lacked what some need; "
            "a baseline cannot accept those");
    return 0;
}
