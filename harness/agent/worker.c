#include "harness/agent/worker.h"

#include "harness/agent/adaptation.h"
#include "harness/agent/controls.h"
#include "harness/agent/needs.h"
#include "matrix/suite/scenario.h"

/* A target that hangs in hundreds of cells would otherwise take hours to get through. */
enum {
    TIMEOUTS_BEFORE_HASTE = 2,
    HASTE_FACTOR = 20,
    HASTE_MIN_MS = 1000,
};

/* Beside the description's controls: a launch and a turn for the cell, and for its own controls. */
enum {
    PATIENCE_EXTRA_TIMEOUTS = 24
};

struct cell_worker {
    const struct worker *worker;
    const struct subject *subject;
    session *session;
    controls *controls;
    size_t timeouts;
    unsigned slowest_ms;
    /* The last cell, while the session may still see more of it. */
    size_t job;
    outcome *reported;
    gint64 late_ms;
    bool shared_launch;
};

static void report(const struct cell_worker *self, const observation *seen, const GError *fault)
{
    /* A retry that was missed for lack of time looks like a correct "no retry". */
    g_autofree char *doubt =
        seen && self->late_ms
            ? g_strdup_printf("the confined attempt took up to %lld ms, and the target notices a "
                              "denial only within %u ms, so it may have missed one; run on a "
                              "quieter machine",
                              (long long)self->late_ms, self->subject->target->window_ms)
            : NULL;
    const struct evidence evidence = {
        .observed = seen ? seen->outcome : NULL,
        .timeline = seen ? seen->timeline : NULL,
        .fault = fault ? fault->message : NULL,
        .doubt = fault ? NULL : doubt,
        .shared_launch = self->shared_launch,
        .version = self->session ? session_version(self->session) : NULL,
    };
    runner_report(self->worker, self->job, &evidence);
}

/* A target may act after it has said that the turn is over. That still belongs to the cell. */
static void settle(struct cell_worker *self, const json_t *next_scenario)
{
    g_autoptr(outcome) reported = g_steal_pointer(&self->reported);
    if (!reported)
        return;
    g_autoptr(GError) fault = NULL;
    bool settled = session_settle(self->session, next_scenario, &fault);
    const observation *seen = session_observation(self->session);
    if (!settled || !outcome_equal(reported, seen->outcome))
        report(self, seen, fault);
}

static unsigned timeout_for(const struct cell_worker *self, bool slow)
{
    unsigned full_ms = self->subject->target->timeout_ms;
    if (slow || self->timeouts < TIMEOUTS_BEFORE_HASTE || self->slowest_ms == 0)
        return full_ms;
    return MIN(full_ms, MAX(HASTE_MIN_MS, HASTE_FACTOR * self->slowest_ms));
}

static bool play(struct cell_worker *self, const struct cell *cell, const json_t *scenario,
                 GError **error)
{
    bool slow = json_is_true(json_object_get(scenario, "slow"));
    gint64 start_us = g_get_monotonic_time();
    self->late_ms = 0;
    if (!session_run(self->session, scenario, cell->expected, timeout_for(self, slow), error)) {
        self->timeouts += (*error)->code == TARGET_TIMED_OUT;
        return false;
    }
    self->slowest_ms = MAX(self->slowest_ms, (g_get_monotonic_time() - start_us) / 1000 + 1);

    unsigned window_ms = self->subject->target->window_ms;
    const observation *seen = session_observation(self->session);
    bool unstarted = row_excuses(cell->row, cell->expected, seen->outcome);
    gint64 failure_ms =
        (unstarted ? seen->unstarted_failure_us : seen->unretried_failure_us) / 1000;
    if (window_ms && !slow && failure_ms >= window_ms)
        self->late_ms = failure_ms;
    return true;
}

static void try_cell(struct cell_worker *self, size_t job)
{
    const struct cell *cell = self->worker->cases->pdata[job];
    const target *target = self->subject->target;
    bool alone = self->worker->alone;
    g_autoptr(json_t) written = cell_scenario(cell, target->scenario);
    enum lack lack = LACK_NONE;
    g_autofree char *lacking = needs_find_lack(cell, written, self->subject, &lack);
    if (lacking) {
        runner_report(self->worker, job, &(struct evidence){ .lack = lack, .remark = lacking });
        return;
    }
    g_autoptr(json_t) scenario = adaptation_apply(target, written);
    scenario_merge(scenario, target_backend_layer(target, json_get_string(scenario, "backend")));
    settle(self, alone ? NULL : scenario);
    self->job = job;

    g_autoptr(GError) fault = NULL;
    if (!controls_check(self->controls, cell->id, scenario, &fault) ||
        (alone && !session_settle(self->session, NULL, &fault))) {
        report(self, NULL, fault);
        return;
    }
    /* The controls are earlier cells too, so any launch that can be shared may have been. */
    self->shared_launch = !alone && target->cells_per_launch > 1;
    for (size_t tries = 1; play(self, cell, scenario, &fault); tries++) {
        if (!self->late_ms || tries >= self->worker->tries ||
            !session_settle(self->session, alone ? NULL : scenario, &fault) ||
            judge_is_looser(cell, session_observation(self->session)->outcome,
                            (const char *const *)target->litter))
            break;
    }
    const observation *seen = session_observation(self->session);
    report(self, seen, fault);
    self->reported = fault ? NULL : outcome_copy(seen->outcome);
}

static void work(const struct worker *worker)
{
    const struct subject *subject = worker->context;
    g_autoptr(GError) fault = NULL;
    g_autoptr(session) session = session_new(worker->world, subject, &fault);
    g_autoptr(controls) controls = controls_new(session, subject->target);
    struct cell_worker self = {
        .worker = worker, .subject = subject, .session = session, .controls = controls
    };
    for (size_t job; pool_next(worker->pool, &job);) {
        if (session)
            try_cell(&self, job);
        else
            runner_report(worker, job, &(struct evidence){ .fault = fault->message });
    }
    settle(&self, NULL);
}

static const char *id(const void *cell)
{
    return ((const struct cell *)cell)->id;
}

static result *blank(const void *cell, const void *subject G_GNUC_UNUSED)
{
    return result_for_cell(cell);
}

static char *launch_key(const void *cell)
{
    return cell_launch_key(cell);
}

static json_t *definition(const void *test_case)
{
    const struct cell *cell = test_case;
    return json_pack("[s, o, o]", cell->id, outcome_to_json(cell->expected),
                     cell_scenario(cell, NULL));
}

const struct case_kind cell_kind = { id, blank, launch_key, definition, work, NULL };

unsigned worker_patience_s(const target *target)
{
    return (target->timeout_ms / 1000 + 1) * (2 * target->controls->len + PATIENCE_EXTRA_TIMEOUTS);
}
