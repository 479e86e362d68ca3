#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/glob.h"
#include "cli/commands.h"
#include "cli/execution.h"
#include "harness/bisection.h"
#include "harness/install.h"
#include "reports/changelog.h"
#include "reports/terminal.h"

/* What `git bisect run` reads. To git, our usual 2 and 3 would mean "bad". */
enum git_status {
    GIT_GOOD = 0,
    GIT_BAD = 1,
    GIT_SKIP = 125,
    GIT_STOP = 128,
};

struct hunt {
    choice *choice;
    judging *judging;
    GPtrArray *cells;
    GPtrArray *releases;
    record **records; /* by release, once run */
    size_t reference;
    GError *error;
};

static record *run_once(const struct hunt *hunt, GError **error)
{
    if (!execution_run(hunt->choice, hunt->judging, hunt->cells, json_object(), 1, error))
        return NULL;
    json_object_set_new(hunt->judging->record->facts, "complete", json_true());
    return g_steal_pointer(&hunt->judging->record);
}

static const char *first_fault(const record *record)
{
    g_autoptr(GPtrArray) results = record_list(record);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        if (each->verdict == VERDICT_BROKEN ||
            (each->verdict == VERDICT_UNSUPPORTED && !each->declared))
            return each->cause;
    }
    return record_tally(record).verdicts[VERDICT_UNSUPPORTED] == results->len ? "nothing ran"
                                                                              : NULL;
}

static enum bisection_answer compare(const record *reference, const record *candidate)
{
    if (first_fault(candidate))
        return BISECTION_UNJUDGED;
    g_autoptr(GPtrArray) results = record_list(candidate);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        if (each->verdict == VERDICT_UNSUPPORTED)
            continue;
        g_autoptr(outcome) was =
            record_without_litter(reference, record_find(reference, each->id)->observed);
        g_autoptr(outcome) is = record_without_litter(candidate, each->observed);
        if (!outcome_equal(was, is))
            return BISECTION_CHANGED;
    }
    return BISECTION_SAME;
}

static const record *record_of(struct hunt *hunt, size_t release)
{
    if (hunt->records[release] || hunt->error)
        return hunt->records[release];
    const char *version = hunt->releases->pdata[release];
    const char *package = json_get_string(hunt->choice->target->description, "package");
    bool was_cached = install_is_cached(package, version);
    g_free(hunt->choice->version);
    hunt->choice->version = g_strdup(version);
    hunt->records[release] = run_once(hunt, &hunt->error);
    /* A release is hundreds of megabytes, and a search passes through many. */
    if (!was_cached)
        install_remove(package, version);
    return hunt->records[release];
}

static enum bisection_answer probe(size_t release, void *data)
{
    struct hunt *hunt = data;
    const record *candidate = record_of(hunt, release);
    if (!candidate)
        return BISECTION_ABORT;
    enum bisection_answer answer = compare(hunt->records[hunt->reference], candidate);
    const char *version = hunt->releases->pdata[release];
    if (answer == BISECTION_UNJUDGED)
        cli_fail(0, "%s: skipped: %s", version, first_fault(candidate));
    else
        cli_fail(0, "%s: %s %s", version, answer == BISECTION_SAME ? "same as" : "differs from",
                 (const char *)hunt->releases->pdata[hunt->reference]);
    return answer;
}

static void print_finding(const struct hunt *hunt, struct bisection range)
{
    const record *before = hunt->records[range.last_same];
    const record *after = hunt->records[range.first_changed];
    char *const *versions = (char *const *)hunt->releases->pdata;
    if (range.first_changed == range.last_same + 1)
        printf("First changed in %s.\n", versions[range.first_changed]);
    else
        printf("First changed in one of %s to %s; all but the last could not be judged.\n",
               versions[range.last_same + 1], versions[range.first_changed]);
    g_autoptr(changes) found = changes_between(before, after);
    g_autofree char *text = changelog_render(found, before, after, false);
    printf("%s\n", text);
    fflush(stdout);
}

/* Goes on after a change until the cells behave as in the last release. */
static int search(struct hunt *hunt)
{
    size_t last = hunt->releases->len - 1;
    const size_t ends[] = { 0, last };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        const record *end = record_of(hunt, ends[i]);
        if (!end || first_fault(end))
            return cli_fail(STATUS_UNJUDGED, "%s cannot be judged: %s",
                            (const char *)hunt->releases->pdata[ends[i]],
                            end ? first_fault(end) : hunt->error->message);
    }
    if (compare(hunt->records[0], hunt->records[last]) == BISECTION_SAME)
        return cli_fail(STATUS_UNJUDGED,
                        "these cells are the same in both releases; nothing to find");

    int status = 0;
    while (compare(hunt->records[hunt->reference], hunt->records[last]) == BISECTION_CHANGED) {
        struct bisection range = { hunt->reference, last };
        if (!bisection_narrow(&range, probe, hunt))
            return cli_fail(STATUS_UNJUDGED, "%s", hunt->error->message);
        print_finding(hunt, range);
        if (range.first_changed > range.last_same + 1)
            status = STATUS_UNJUDGED;
        hunt->reference = range.first_changed;
    }
    return status;
}

static int bisect_releases(struct hunt *hunt, const char *from_name, const char *to_name)
{
    const char *package = json_get_string(hunt->choice->target->description, "package");
    if (!package || hunt->choice->program || hunt->choice->version)
        return cli_fail(STATUS_BAD_INPUT, "--from needs a --target that is an npm package, "
                                          "with no @VERSION and no --program");
    g_autoptr(GError) error = NULL;
    g_autofree char *from = install_resolve(package, from_name, &error);
    g_autofree char *to = from ? install_resolve(package, to_name, &error) : NULL;
    if (to && bisection_compare(from, to) >= 0)
        return cli_fail(STATUS_BAD_INPUT, "--from must be older than --to");
    g_autoptr(json_t) versions = to ? install_list_versions(package, &error) : NULL;
    if (!versions)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);

    g_autoptr(GPtrArray) releases = hunt->releases = bisection_releases(versions, from, to);
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    g_ptr_array_set_size(records, (int)releases->len);
    hunt->records = (record **)records->pdata;
    int status = search(hunt);
    g_clear_error(&hunt->error);
    return status;
}

static bool check_reference(const record *reference, const record *now, GError **error)
{
    g_autoptr(GPtrArray) results = record_list(now);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        const result *earlier = record_find(reference, each->id);
        if (each->verdict != VERDICT_UNSUPPORTED &&
            (!earlier || (earlier->verdict != VERDICT_PASS && !result_deviates(earlier))))
            return error_set(error, "the results given to --against did not judge %s", each->id);
    }
    return true;
}

static int judge_commit(const struct hunt *hunt, const char *against)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(record) reference = against ? record_load(against, &error) : NULL;
    g_autoptr(record) now = error ? NULL : run_once(hunt, &error);
    if (!now || (reference && !first_fault(now) && !check_reference(reference, now, &error)))
        return cli_fail(GIT_STOP, "%s", error->message);
    g_autofree char *report = terminal_render(now);
    fputs(report, stdout);
    if (first_fault(now))
        return GIT_SKIP;
    bool good = reference ? compare(reference, now) == BISECTION_SAME
                          : judging_status(now) == STATUS_CONFORMS && !record_tally(now).misses;
    return good ? GIT_GOOD : GIT_BAD;
}

/* Asked before the options are read, since git must be stopped by a mistake in them too. */
static bool names_releases(char **argv)
{
    while (*argv && !glob_match("--{from,to}{,=*}", *argv))
        argv++;
    return *argv != NULL;
}

int command_bisect(int argc, char **argv)
{
    g_auto(choice) choice = { 0 };
    g_auto(judging) judging = { 0 };
    g_autofree char *from = NULL;
    g_autofree char *to = NULL;
    g_autofree char *against = NULL;
    const GOptionEntry options[] = {
        { "from", 0, 0, G_OPTION_ARG_FILENAME, &from, "A release with the old behaviour",
          "VERSION" },
        { "to", 0, 0, G_OPTION_ARG_FILENAME, &to, "One with the new (default: latest)", "VERSION" },
        { "against", 0, 0, G_OPTION_ARG_FILENAME, &against,
          "Under git: good means as in these results, not as in the tables", "DIR" },
        CHOICE_OPTIONS(&choice),
        EXECUTION_OPTIONS(&choice),
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Find the npm release in which some cells changed. Without --from, judge one build\n"
            "for 'git bisect run': exit 0 if good, 1 if bad, 125 if it cannot be judged.",
        .example = "permatrix bisect --target codex --from 0.125.0 --to 0.177.4 \\\n"
                   "    --only matrix/on-request/read-only/read/require_escalated/approve\n"
                   "git bisect run sh -c 'make || exit 125; permatrix bisect --target codex \\\n"
                   "    --program ./codex --only \"matrix/never/*\"'",
        .options = options,
        .misuse_status = names_releases(argv) ? STATUS_BAD_INPUT : GIT_STOP,
    };
    judging_parse(&judging, &usage, &argc, &argv);
    if (!judging.only || (to && !from) || (from && against) || judging.out || judging.baseline)
        cli_refuse(&usage, "give --only, and either --from or --program; "
                           "bisect takes no --out or --baseline");

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) cells = choice_load(&choice, (const char *const *)judging.only, &error)
                                     ? execution_select(&choice, &judging, &error)
                                     : NULL;
    if (!cells)
        cli_refuse(&usage, "%s", error->message);
    struct hunt hunt = { .choice = &choice, .judging = &judging, .cells = cells };
    return from ? bisect_releases(&hunt, from, to ? to : "latest") : judge_commit(&hunt, against);
}
