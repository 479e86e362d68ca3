#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/glob.h"
#include "check/check.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "harness/install.h"
#include "harness/release_search.h"
#include "harness/version.h"
#include "reports/changelog.h"
#include "reports/terminal.h"

/* What `git bisect run` reads. To git, our usual 2 and 3 would mean "bad". */
static const int git_statuses[] = {
    [BISECTION_SAME] = 0,
    [BISECTION_CHANGED] = 1,
    [BISECTION_UNJUDGED] = 125,
    [BISECTION_ABORT] = 128,
};

static void print_note(const char *line)
{
    cli_fail(0, "%s", line);
}

static void print_finding(const char *first, const char *last, const run *before, const run *after)
{
    if (strcmp(first, last) == 0)
        printf("First changed in %s.\n", last);
    else
        printf("First changed in one of %s to %s; all but the last could not be judged.\n", first,
               last);
    g_autoptr(changes) found = changes_between(before, after);
    g_autofree char *text = changelog_render(found, before, after, false);
    printf("%s\n", text);
    fflush(stdout);
}

static int bisect_releases(const run_plan *plan, selection *selection, const char *from_name,
                           const char *to_name)
{
    const char *package = json_get_string(selection->description, "package");
    if (!package || selection->program || selection->version)
        return cli_fail(STATUS_BAD_INPUT, "--from needs a --target or --sandbox that is an npm "
                                          "package, with no @VERSION and no --program");
    g_autoptr(GError) error = NULL;
    g_autofree char *from = install_resolve(package, from_name, &error);
    g_autofree char *to = from ? install_resolve(package, to_name, &error) : NULL;
    if (to && version_compare(from, to) >= 0)
        return cli_fail(STATUS_BAD_INPUT, "--from must be older than --to");
    const struct release_search search = { plan, selection, from, to, print_note, print_finding };
    if (to && release_search_run(&search, &error))
        return STATUS_CONFORMS;
    return error ? cli_fail(STATUS_UNJUDGED, "%s", error->message) : STATUS_UNJUDGED;
}

static int judge_build(const run_plan *plan, selection *selection, const run *earlier)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(run) now = run_plan_execute(plan, selection, &error);
    if (!now && error->code == ENOTSUP)
        return cli_fail(git_statuses[BISECTION_UNJUDGED], "%s", error->message);
    enum bisection_answer answer =
        error ? BISECTION_ABORT : release_search_judge(now, earlier, &error);
    if (error)
        return cli_fail(git_statuses[answer], "%s", error->message);
    g_autofree char *report = terminal_render(now);
    fputs(report, stdout);
    return git_statuses[answer];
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
    g_auto(selection) selection = { 0 };
    g_auto(run_plan) plan = { 0 };
    g_autofree char *from = NULL;
    g_autofree char *to = NULL;
    g_autofree char *against = NULL;
    const GOptionEntry options[] = {
        { "from", 0, 0, G_OPTION_ARG_FILENAME, &from, "A release with the old behaviour",
          "VERSION" },
        { "to", 0, 0, G_OPTION_ARG_FILENAME, &to, "One with the new (default: latest)", "VERSION" },
        { "against", 0, 0, G_OPTION_ARG_FILENAME, &against,
          "Under git: good means as in these results. Those of 'check' also choose the cells",
          "DIR" },
        CELL_OPTIONS(&selection),
        TIMEOUT_OPTION(&selection),
        SANDBOX_OPTIONS(&selection),
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Find the npm release in which some cells changed. Without --from, judge one build\n"
            "for 'git bisect run': exit 0 if good, 1 if bad, 125 if it cannot be judged.\n"
            "With the results of 'check --out' for --against, the cells are its tries.\n"
            "With --sandbox, --wrap or --mode, the cells are the guarantees of 'probe'.",
        .example = "permatrix bisect --target codex --from 0.125.0 --to 0.177.4 \\\n"
                   "    --only matrix/on-request/read-only/read/require_escalated/approve\n"
                   "permatrix bisect --sandbox codex --from 0.160.0 --only 'net.*'\n"
                   "git bisect run sh -c 'make || exit 125; permatrix bisect --target codex \\\n"
                   "    --program ./codex --only \"matrix/never/*\"'",
        .options = options,
        .misuse_status = names_releases(argv) ? STATUS_BAD_INPUT : git_statuses[BISECTION_ABORT],
    };
    run_options_parse(&plan, &selection, &usage, &argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(run) earlier = against ? run_load(against, &error) : NULL;
    if (error)
        return cli_fail(usage.misuse_status, "%s", error->message);
    bool is_of_check = earlier && json_object_get(earlier->metadata, "check");
    if ((!is_of_check && (!selection.only || (from && against))) || (to && !from) || plan.out ||
        plan.baseline.given || plan.shard.count)
        cli_refuse(&usage, "give --only, and either --from or --program; "
                           "bisect takes no --out, --baseline or --shard");
    plan.baseline.takes_built_in = false;
    bool probes = selection.sandbox_name || selection.wrap || selection.mode ||
                  selection.probe_program || selection.claims;
    if (probes && (selection.target_name || selection.suite_names || selection.timeout_s != 0))
        cli_refuse(&usage, "--target, --suite and --timeout are for an agent, not for a sandbox");

    g_autoptr(arena) arena = arena_new();
    struct selection *chosen =
        is_of_check ? check_select(arena, earlier, &selection, &plan, &error) : &selection;
    if (!chosen ||
        (!is_of_check &&
         !(probes ? run_options_load_sandbox : selection_load_cells)(chosen, &error)) ||
        !selection_narrow(chosen, &error))
        cli_refuse(&usage, "%s", error->message);
    return from ? bisect_releases(&plan, chosen, from, to ? to : "latest")
                : judge_build(&plan, chosen, earlier);
}
