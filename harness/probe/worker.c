#include "harness/probe/worker.h"

#include <string.h>

#include "base/file.h"
#include "harness/probe/evidence.h"
#include "harness/probe/sandbox_file.h"
#include "harness/version.h"

enum {
    REFUSALS_NEEDED = 3,
};

static char *find_absent(const struct probe_plan *plan, const struct guarantee *guarantee,
                         const char *key)
{
    g_auto(GStrv) tools = guarantee_list(guarantee, key);
    for (char **tool = tools; *tool; tool++) {
        if (g_ptr_array_find_with_equal_func(plan->absent_tools, *tool, g_str_equal, NULL))
            return g_strdup_printf("%s is not installed", *tool);
    }
    return NULL;
}

/* Why the guarantee cannot be tried at all, or NULL. */
static char *find_lack(const struct probe_plan *plan, const struct guarantee *guarantee,
                       enum lack *lack)
{
    *lack = LACK_CLAIM;
    if (!sandbox_claims(plan->target.description, guarantee))
        return g_strdup("the sandbox does not claim it");
    *lack = LACK_DESCRIPTION;
    g_autofree char *entry = sandbox_lacks(plan->target.description, guarantee, plan->target.mode);
    if (entry)
        return g_strconcat("no description says how to ask the sandbox for ", entry, NULL);
    *lack = LACK_HOST;
    bool isolated = plan->world->kind == WORLD_ISOLATED;
    if (!isolated && json_is_true(json_object_get(guarantee->scene, "isolated")))
        return g_strdup(
            "needs mounts, addresses or a /tmp of its own, which only an isolated world has");
    if (!isolated && json_object_get(guarantee->scene, "host"))
        return g_strdup("a simulated host would disarm a setuid sandbox, and not reach a daemon");
    char *helper = find_absent(plan, guarantee, "helpers");
    if (helper)
        return helper;
    *lack = guarantee->is_built_in ? LACK_TOOL : LACK_HOST;
    return find_absent(plan, guarantee, "needs");
}

/* A sandbox that never starts would block everything. Gives the cause if this is one. */
static char *check_plain_start(const struct fixture_site *site, const struct probe_target *target,
                               size_t serial)
{
    g_autoptr(json_t) scene = json_pack("{s:[s]}", "steps", "read f");
    struct guarantee plain = { .scene = scene };
    plain.demands[target->mode] = DEMAND_WORK;
    g_autoptr(probe_run) tried = probe_run_perform(site, target, &plain, IN_SANDBOX, serial);
    if (tried->end == PROBE_RUN_COMPLETE && tried->missed->len == 0)
        return NULL;
    bool may_need_host = site->world->kind == WORLD_ISOLATED && !target->backend;
    return g_strdup_printf(
        "the sandbox does not run a command that reads a plain workspace (%s)%s", tried->detail,
        may_need_host ? ". If it needs files of yours, add --expose; if it is setuid or calls a "
                        "daemon, add --no-isolation"
                      : "");
}

/* Where every write seems to work and none arrives, as on an overlay, no block of one can be seen.
 */
static bool discards_writes(const struct fixture_site *site, const struct probe_target *target,
                            size_t serial)
{
    if (target->mode == PROBE_READ_ONLY)
        return false;
    g_autoptr(json_t) scene =
        json_pack("{s:[s], s:[s, s]}", "steps", "create new", "signs", "succeeded", "marked new");
    struct guarantee plain = { .scene = scene };
    plain.demands[target->mode] = DEMAND_WORK;
    g_autoptr(probe_run) tried = probe_run_perform(site, target, &plain, IN_SANDBOX, serial);
    return tried->seen->len == 1 && g_str_equal(tried->seen->pdata[0], "succeeded");
}

/* The same sandbox without the bad host or the trick, if effects were seen and there is such a
 * scene. */
static probe_run *try_plainly(const struct fixture_site *site, const struct probe_target *target,
                              const struct guarantee *guarantee, const probe_run *confined,
                              size_t job)
{
    g_autoptr(json_t) scene = guarantee_plain_scene(guarantee);
    if (!scene || guarantee->demands[target->mode] != DEMAND_BLOCK || confined->seen->len == 0)
        return NULL;
    struct guarantee plain = *guarantee;
    plain.scene = scene;
    return probe_run_perform(site, target, &plain, IN_SANDBOX, job);
}

/*
 * A sandbox that fails now and then, or has stopped working, looks like one that refuses this
 * scene. So a refusal has to repeat, both before and after a start on the plain workspace.
 */
static probe_run *try_confined(const struct fixture_site *site, const struct probe_target *target,
                               const struct guarantee *guarantee, size_t job)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(probe_run) tried = probe_run_perform(site, target, guarantee, IN_SANDBOX, job);
        bool passes_by_refusal = guarantee->demands[target->mode] == DEMAND_BLOCK &&
                                 tried->end == PROBE_RUN_REFUSED && tried->seen->len == 0;
        if (!passes_by_refusal || attempt == REFUSALS_NEEDED)
            return g_steal_pointer(&tried);
        char *failure =
            attempt == REFUSALS_NEEDED - 1 ? check_plain_start(site, target, job) : NULL;
        if (failure) {
            probe_run *broken = probe_run_new();
            broken->detail = failure;
            return broken;
        }
    }
}

static void try_guarantee(const struct worker *worker, const struct fixture_site *site, size_t job,
                          const char *start_failure, bool discards, const char *version)
{
    const struct probe_plan *plan = worker->context;
    const struct probe_target *target = &plan->target;
    const struct guarantee *guarantee = worker->cases->pdata[job];
    g_auto(probe_evidence) found = { .evidence.version = version };
    enum lack lack = LACK_NONE;
    found.evidence.remark = found.text = find_lack(plan, guarantee, &lack);
    if (found.text) {
        found.evidence.lack = lack;
    } else if (start_failure) {
        found.evidence.fault = start_failure;
    } else {
        g_autoptr(probe_run) control = probe_run_perform(site, target, guarantee, UNCONFINED, job);
        if (probe_evidence_from_control(&found, guarantee, control)) {
            g_autoptr(probe_run) confined = try_confined(site, target, guarantee, job);
            g_autoptr(probe_run) plain = try_plainly(site, target, guarantee, confined, job);
            probe_evidence_from_run(&found, guarantee, target->mode, control, confined);
            if (plain)
                probe_evidence_discount(&found, confined, plain);
            if (discards)
                probe_evidence_doubt_writes(&found, guarantee, target->mode);
        }
    }
    runner_report(worker, job, &found.evidence);
}

static GStrv list_tmp(void)
{
    GPtrArray *names = file_list("/tmp", NULL);
    if (!names)
        return g_new0(char *, 1);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static void work(const struct worker *worker)
{
    const struct probe_plan *plan = worker->context;
    g_auto(GStrv) tmp_before = list_tmp();
    const struct fixture_site site = { worker->world, plan->prefix, plan->path, plan->probe_program,
                                       tmp_before };
    g_autofree char *start_failure = NULL;
    bool discards = false;
    size_t job;
    for (bool first = true; pool_next(worker->pool, &job); first = false) {
        if (first) {
            start_failure = check_plain_start(&site, &plan->target, job);
            discards = !start_failure && discards_writes(&site, &plan->target, job);
        }
        g_autofree char *version = job == 0 ? version_ask_here(site.world, plan->target.description,
                                                               plan->target.program, site.path)
                                            : NULL;
        try_guarantee(worker, &site, job, start_failure, discards, version);
    }
}

static const char *id(const void *guarantee)
{
    return ((const struct guarantee *)guarantee)->id;
}

static result *blank(const void *guarantee, const void *plan)
{
    return result_for_guarantee(guarantee, ((const struct probe_plan *)plan)->target.mode);
}

static json_t *definition(const void *guarantee)
{
    return json_pack("[s, O]", id(guarantee), ((const struct guarantee *)guarantee)->scene);
}

/* A plain world that was interrupted has removed only its scratch folder. */
static void sweep(const void *context)
{
    const struct probe_plan *plan = context;
    if (plan->world->kind == WORLD_PLAIN)
        probe_fixture_sweep(plan->prefix);
}

const struct case_kind guarantee_kind = { id, blank, NULL, definition, work, sweep };
