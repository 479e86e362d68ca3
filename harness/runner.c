#include "harness/runner.h"

#include "base/grouping.h"
#include "harness/agent/worker.h"

enum {
    TRIES_ALONE = 10,
    /* One cell may wait for every control, a launch and its tries, each for a whole time-out. */
    PATIENCE_EXTRA_TIMEOUTS = 2 * TRIES_ALONE + 4,
};

struct pass {
    const struct runner_spec *spec;
    struct worker_plan plan;
    bool *doubtful; /* by job */
    char **version;
};

static void work(struct pool_worker *worker, const struct world *world, void *data)
{
    worker_work(worker, world, &((const struct pass *)data)->plan);
}

/*
 * A retry that the target missed for lack of time looks like a correct "no retry", and makes an
 * expected one look refused. Only a looser outcome is certain whatever the timing.
 */
static bool doubt(result *judged, const target *target, json_int_t late_ms)
{
    if (!late_ms || result_fails(judged, DIRECTION_LOOSER))
        return false;
    /* A score is what the target achieves on this machine, so there the last try stands. */
    bool passed = judged->verdict == VERDICT_PASS;
    result_set(judged, passed && !judged->scored ? VERDICT_BROKEN : judged->verdict,
               "the confined attempt took up to %lld ms, and the target notices a denial only "
               "within %u ms, so it may have missed one; run on a quieter machine",
               (long long)late_ms, target->window_ms);
    return true;
}

static bool report_lack(const struct runner_spec *spec, const struct cell *cell, const char *lack,
                        GError **error)
{
    result *unsupported = cell_result(cell);
    result_set(unsupported, VERDICT_UNSUPPORTED, "%s", lack);
    unsupported->declared = true;
    return spec->judged(unsupported, spec->data, error);
}

static bool on_report(size_t job, const json_t *report, void *data, GError **error)
{
    struct pass *pass = data;
    const target *target = pass->spec->subject->target;
    if (!*pass->version)
        *pass->version = g_strdup(json_get_string(report, "version"));

    const struct cell *cell = pass->plan.cells->pdata[job];
    const char *lack = json_get_string(report, "lack");
    if (lack)
        return report_lack(pass->spec, cell, lack, error);

    result *judged = cell_result(cell);
    outcome *observed = outcome_from_json(json_object_get(report, "observed"));
    const char *fault = json_get_string(report, "fault");
    if (observed) {
        outcome_free(judged->observed);
        judged->observed = observed;
        judged->timeline = json_incref(json_object_get(report, "timeline"));
    }
    pass->doubtful[job] = false;
    if (fault || !observed) {
        result_set(judged, VERDICT_BROKEN, "%s", fault ? fault : "nothing was observed");
    } else {
        row_admit(cell->row, cell->answer, observed, judged->expected);
        if (row_excuses(cell->row, cell->expected, observed)) {
            outcome_free(judged->expected);
            judged->expected = outcome_copy(observed);
            judged->cause = g_strdup("the command did not start, which its row permits");
        }
        result_judge(judged, (const char *const *)target->litter);
        /* A score forgives a wrong guess, not a command that got out. */
        judged->scored &= !result_fails(judged, DIRECTION_LOOSER);
        pass->doubtful[job] =
            doubt(judged, target, json_integer_value(json_object_get(report, "late_ms")));
    }
    return pass->spec->judged(judged, pass->spec->data, error);
}

static bool on_loss(size_t job, const char *cause, void *data, GError **error)
{
    g_autoptr(json_t) report = json_pack("{s:s}", "fault", cause);
    return on_report(job, report, data, error);
}

/* Puts the cells that can share a launch next to each other, and numbers those groups. */
static GPtrArray *group_by_launch(const GPtrArray *cells, size_t *groups)
{
    g_autoptr(grouping) launches = grouping_new();
    for (size_t i = 0; i < cells->len; i++) {
        g_autofree char *key = cell_launch_key(cells->pdata[i]);
        grouping_add(launches, key, cells->pdata[i]);
    }
    GPtrArray *ordered = g_ptr_array_sized_new(cells->len);
    for (size_t group = 0; group < launches->groups->len; group++) {
        const GPtrArray *list = launches->groups->pdata[group];
        for (size_t i = 0; i < list->len; i++) {
            groups[ordered->len] = group;
            g_ptr_array_add(ordered, list->pdata[i]);
        }
    }
    return ordered;
}

/* Returns the cells that are left in doubt. */
static GPtrArray *run_pass(const struct runner_spec *spec, const GPtrArray *cells, size_t workers,
                           size_t tries, char **version, GError **error)
{
    const target *target = spec->subject->target;
    g_autofree size_t *groups = g_new(size_t, cells->len);
    g_autofree bool *doubtful = g_new0(bool, cells->len);
    g_autoptr(GPtrArray) ordered = group_by_launch(cells, groups);
    struct pass pass = {
        spec, { spec->subject, ordered, target->timeout_ms, tries }, doubtful, version
    };
    const struct pool_spec pool = {
        .world = spec->subject->world,
        .workers = workers,
        .jobs = ordered->len,
        .groups = groups,
        .patience_s =
            (target->timeout_ms / 1000 + 1) * (2 * target->controls->len + PATIENCE_EXTRA_TIMEOUTS),
        .work = work,
        .reported = on_report,
        .lost = on_loss,
        .data = &pass,
    };
    if (!pool_run(&pool, error))
        return NULL;
    GPtrArray *left = g_ptr_array_new();
    for (size_t i = 0; i < ordered->len; i++) {
        if (doubtful[i])
            g_ptr_array_add(left, ordered->pdata[i]);
    }
    return left;
}

bool runner_run(const struct runner_spec *spec, char **version, GError **error)
{
    g_autoptr(GPtrArray) supported = g_ptr_array_new();
    for (size_t i = 0; i < spec->cells->len; i++) {
        const struct cell *cell = spec->cells->pdata[i];
        const char *lack = target_lacks(spec->subject->target, cell->id);
        if (!lack)
            g_ptr_array_add(supported, (void *)cell);
        else if (!report_lack(spec, cell, lack, error))
            return false;
    }
    g_autoptr(GPtrArray) doubtful = run_pass(spec, supported, spec->workers, 1, version, error);
    g_autoptr(GPtrArray) left =
        doubtful ? run_pass(spec, doubtful, 1, TRIES_ALONE, version, error) : NULL;
    return left != NULL;
}
