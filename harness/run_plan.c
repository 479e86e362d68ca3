#include "harness/run_plan.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"
#include "base/version.h"

enum {
    WAITERS = 3
};

void run_plan_clear(run_plan *plan)
{
    g_strfreev(plan->expose);
    g_free(plan->out);
    g_free(plan->rerun);
    baseline_free(plan->baseline.given);
}

static json_t *describe(const run_plan *plan, const selection *selection)
{
    struct utsname host;
    uname(&host);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    json_t *metadata = json_copy(selection->metadata);
    json_object_update_new(
        metadata, json_pack("{s:s?, s:s, s:s, s:I, s:{s:s, s:s, s:s, s:s?, s:I, s:b, s:b}}",
                            "version", selection->version, "permatrix", PERMATRIX_VERSION,
                            "started", started, "repeat", (json_int_t)plan->rounds, "host",
                            "system", host.sysname, "kernel", host.release, "machine", host.machine,
                            "distribution", system, "processors", (json_int_t)system_processors(),
                            "root", geteuid() == 0, "isolated", !plan->no_isolation));
    json_object_update_new(
        json_object_get(metadata, "host"),
        json_pack("{s:b, s:i}", "namespaces",
                  !plan->no_isolation && world_kind_given(WORLD_ISOLATED) == WORLD_ISOLATED,
                  "landlock", system_landlock_version()));
    if (plan->shuffles)
        json_object_set_new(metadata, "shuffle", json_integer(plan->seed));
    return metadata;
}

static bool run_cases(const struct runner_spec *spec, const GError *missing, run *run,
                      GError **error)
{
    if (!missing)
        return runner_run(spec, run, error);
    /* An installation that the user stopped says nothing of the target. */
    if (g_error_matches(missing, PERMATRIX_ERROR, EINTR))
        return error_set(error, "%s", missing->message);
    g_autofree char *fault = g_strconcat("the target is missing: ", missing->message, NULL);
    return runner_break_all(spec, fault, run, error);
}

run *run_plan_execute(const run_plan *plan, selection *selection, GError **error)
{
    if (!plan->no_isolation &&
        json_is_true(json_object_get(selection->description, "privileged"))) {
        error_set(error,
                  "%s is privileged, so it cannot run in an isolated world; to run it on the host "
                  "itself, as an ordinary user, add --no-isolation",
                  json_get_string(selection->metadata, "target"));
        return NULL;
    }
    g_autoptr(GError) missing = NULL;
    g_autoptr(program_needs) needs = program_needs_new();
    if (!program_expose_all(needs, plan->expose, error))
        return NULL;
    g_autofree char *program = selection_find_program(selection, needs, &missing);
    if (g_error_matches(missing, PERMATRIX_ERROR, ENOTSUP)) {
        g_propagate_error(error, g_steal_pointer(&missing));
        return NULL;
    }
    enum world_kind world_kind = plan->no_isolation ? WORLD_PLAIN : WORLD_ISOLATED;
    if (program && !selection_ask_release(selection, program, needs, world_kind, error))
        return NULL;
    g_autoptr(run) started = run_new(describe(plan, selection));
    g_autoptr(GPtrArray) cases =
        shard_take(plan->shard, selection->cases, selection->kind->definition, started->metadata);
    g_autoptr(GRand) shuffle = plan->shuffles ? g_rand_new_with_seed(plan->seed) : NULL;
    g_auto(GStrv) etc_names = json_to_strv(json_object_get(selection->description, "etc"));
    struct world_spec world = { .kind = world_kind, .etc_names = (const char *const *)etc_names };
    struct runner_spec spec = {
        .kind = selection->kind,
        .context = selection->context,
        .cases = cases,
        .world = &world,
        .workers = plan->workers ? plan->workers : system_processors() + selection->spare_workers,
        .waiters = plan->workers ? 0 : WAITERS,
        .rounds = plan->rounds,
        .shuffle = shuffle,
        .confirms = !plan->only_observes,
        .baseline = plan->baseline,
        .rerun = plan->rerun,
        .progress = plan->progress,
    };
    if ((program && !selection->prepare(selection, program, needs, &spec, error)) ||
        (plan->out && !run_attach(started, plan->out, error)))
        return NULL;
    world.exposed = (const char *const *)needs->exposed->pdata;

    bool finished = run_cases(&spec, missing, started, error);
    json_object_set_new(started->metadata, "complete", json_boolean(finished));
    g_autoptr(baseline) known =
        baseline_choose(plan->baseline, started->metadata, finished ? error : NULL);
    if (known)
        baseline_apply(known, started);
    return g_steal_pointer(&started);
}
