#include "harness/agent/worker.h"

#include <string.h>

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

struct trial {
    struct pool_worker *worker;
    const struct worker_plan *plan;
    session *session;
    controls *controls;
    size_t timeouts;
    unsigned slowest_ms;
    /* The last cell, while the stage may still see more of it. */
    size_t job;
    outcome *reported;
    gint64 late_ms;
};

static void report(const struct trial *trial, const observation *seen, const GError *fault)
{
    g_autoptr(json_t) message = json_object();
    if (seen) {
        json_object_set_new(message, "observed", outcome_to_json(seen->outcome));
        json_object_set(message, "timeline", seen->timeline);
        json_object_set_new(message, "late_ms", json_integer(trial->late_ms));
    }
    if (fault)
        json_object_set_new(message, "fault",
                            json_string_lossy(fault->message, strlen(fault->message)));
    if (trial->session && session_version(trial->session))
        json_object_set_new(message, "version", json_string(session_version(trial->session)));
    pool_report(trial->worker, trial->job, message);
}

/* A target may act after it has said that the turn is over. That still belongs to the cell. */
static void settle(struct trial *trial, const json_t *next_scenario)
{
    g_autoptr(outcome) reported = g_steal_pointer(&trial->reported);
    if (!reported)
        return;
    g_autoptr(GError) fault = NULL;
    bool settled = session_settle(trial->session, next_scenario, &fault);
    const observation *seen = session_observation(trial->session);
    if (!settled || !outcome_equal(reported, seen->outcome))
        report(trial, seen, fault);
}

static unsigned timeout_for(const struct trial *trial, bool slow)
{
    unsigned full_ms = trial->plan->timeout_ms;
    if (slow || trial->timeouts < TIMEOUTS_BEFORE_HASTE || trial->slowest_ms == 0)
        return full_ms;
    return MIN(full_ms, MAX(HASTE_MIN_MS, HASTE_FACTOR * trial->slowest_ms));
}

static bool play(struct trial *trial, const struct cell *cell, const json_t *scenario,
                 GError **error)
{
    bool slow = json_is_true(json_object_get(scenario, "slow"));
    gint64 start_us = g_get_monotonic_time();
    trial->late_ms = 0;
    if (!session_run(trial->session, scenario, cell->expected, timeout_for(trial, slow), error)) {
        trial->timeouts += (*error)->code == TARGET_TIMED_OUT;
        return false;
    }
    trial->slowest_ms = MAX(trial->slowest_ms, (g_get_monotonic_time() - start_us) / 1000 + 1);

    unsigned window_ms = trial->plan->subject->target->window_ms;
    const observation *seen = session_observation(trial->session);
    bool unstarted = row_excuses(cell->row, cell->expected, seen->outcome);
    gint64 failure_ms =
        (unstarted ? seen->unstarted_failure_us : seen->unretried_failure_us) / 1000;
    if (window_ms && !slow && failure_ms >= window_ms)
        trial->late_ms = failure_ms;
    return true;
}

static bool is_looser(const struct trial *trial, const struct cell *cell)
{
    const outcome *observed = session_observation(trial->session)->outcome;
    g_autoptr(outcome) expected = outcome_copy(cell->expected);
    row_admit(cell->row, cell->answer, observed, expected);
    return outcome_compare(expected, observed,
                           (const char *const *)trial->plan->subject->target->litter) ==
           DIRECTION_LOOSER;
}

static void try_cell(struct trial *trial, size_t job)
{
    const struct cell *cell = trial->plan->cells->pdata[job];
    g_autoptr(json_t) written = cell_scenario(cell, trial->plan->subject->target->scenario);
    g_autofree char *lack = needs_find_lack(written, trial->plan->subject);
    if (lack) {
        g_autoptr(json_t) message = json_pack("{s:s}", "lack", lack);
        pool_report(trial->worker, job, message);
        return;
    }
    g_autoptr(json_t) scenario = adaptation_apply(trial->plan->subject->target, written);
    scenario_merge(scenario, target_backend_layer(trial->plan->subject->target,
                                                  json_get_string(scenario, "backend")));
    settle(trial, scenario);
    trial->job = job;

    g_autoptr(GError) fault = NULL;
    if (!controls_check(trial->controls, cell->id, scenario, &fault)) {
        report(trial, NULL, fault);
        return;
    }
    for (size_t tries = 1; play(trial, cell, scenario, &fault); tries++) {
        if (!trial->late_ms || tries >= trial->plan->tries ||
            !session_settle(trial->session, scenario, &fault) || is_looser(trial, cell))
            break;
    }
    const observation *seen = session_observation(trial->session);
    report(trial, seen, fault);
    trial->reported = fault ? NULL : outcome_copy(seen->outcome);
}

void worker_work(struct pool_worker *worker, const struct world *world,
                 const struct worker_plan *plan)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(session) session = session_new(world, plan->subject, &fault);
    g_autoptr(controls) controls = controls_new(session, plan->subject->target);
    struct trial trial = {
        .worker = worker, .plan = plan, .session = session, .controls = controls
    };
    for (size_t job; pool_next(worker, &job);) {
        if (session) {
            try_cell(&trial, job);
        } else {
            trial.job = job;
            report(&trial, NULL, fault);
        }
    }
    settle(&trial, NULL);
}
