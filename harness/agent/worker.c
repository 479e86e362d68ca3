#include "harness/agent/worker.h"

#include <string.h>

#include "harness/agent/adaptation.h"
#include "harness/agent/controls.h"
#include "harness/agent/needs.h"
#include "harness/agent/session_fixture.h"
#include "harness/template.h"

/* A target that hangs in hundreds of cells would otherwise take hours to get through. */
enum {
    TIMEOUTS_BEFORE_HASTE = 2,
    HASTE_FACTOR = 20,
    HASTE_MIN_MS = 1000,
    CONTROLS_AHEAD = 256,
};

/* Beside the description's controls: a launch and a turn for the cell, and for its own controls. */
enum {
    PATIENCE_EXTRA_TIMEOUTS = 32
};

struct cell_worker {
    const struct worker *worker;
    const struct session_spec *spec;
    session *session;
    controls *controls;
    size_t timeouts;
    unsigned slowest_ms;
    /* The last cell, while the session may still see more of it. */
    size_t job;
    outcome *expected, *reported;
    gint64 late_ms;
    bool shared_launch;
    GError *doubtful_control;
};

static char *heading_for(const struct cell *cell, const outcome *seen)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n", cell->id, cell->row->reason);
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        g_autofree char *expected = outcome_field_text(cell->expected, field);
        g_autofree char *observed = outcome_field_text(seen, field);
        g_string_append_printf(text, "\n%-9s expected %s, observed %s", outcome_field_names[field],
                               row_leaves_open(cell->row, cell->answer, field) ? "any" : expected,
                               observed);
    }
    return g_string_free(text, FALSE);
}

static void report(const struct cell_worker *self, const observation *seen)
{
    /* A retry that was missed for lack of time looks like a correct "no retry". */
    g_autofree char *doubt =
        self->late_ms
            ? g_strdup_printf(
                  "the confined attempt took up to %lld ms, and the target notices a "
                  "denial only within %u ms, so it may have missed one; run on a quieter machine",
                  (long long)self->late_ms, self->spec->target->window_ms)
            : NULL;
    g_autofree char *heading =
        self->spec->traces ? heading_for(self->worker->cases->pdata[self->job], seen->outcome)
                           : NULL;
    g_autoptr(json_t) trace = session_trace(self->session, heading);
    const GError *fault = self->doubtful_control ? self->doubtful_control : seen->fault;
    const struct evidence evidence = {
        .observed = seen->outcome,
        .expected = self->expected,
        .timeline = seen->timeline,
        .fault = fault ? fault->message : NULL,
        .doubt = fault ? NULL : doubt,
        .shared_launch = self->shared_launch,
        .version = session_version(self->session),
        .trace = trace,
    };
    runner_report(self->worker, self->job, &evidence);
}

/* A target may act after it has said that the turn is over. That still belongs to the cell. */
static void settle(struct cell_worker *self, const scenario *next)
{
    g_autoptr(outcome) reported = g_steal_pointer(&self->reported);
    const observation *seen = reported ? session_settle(self->session, next) : NULL;
    if (seen && (seen->fault || !outcome_equal(reported, seen->outcome)))
        report(self, seen);
    g_clear_error(&self->doubtful_control);
}

static unsigned timeout_for(const struct cell_worker *self, const scenario *scenario)
{
    unsigned full_ms = self->spec->target->timeout_ms;
    if (scenario->slow || self->timeouts < TIMEOUTS_BEFORE_HASTE || self->slowest_ms == 0)
        return full_ms;
    return MIN(full_ms, MAX(HASTE_MIN_MS, HASTE_FACTOR * self->slowest_ms));
}

static const observation *run_once(struct cell_worker *self, const struct cell *cell,
                                   const scenario *scenario)
{
    gint64 start_us = g_get_monotonic_time();
    struct expecting_user user = expecting_user(cell->expected);
    const observation *seen =
        session_run(self->session, scenario, &user.user, timeout_for(self, scenario));
    self->late_ms = 0;
    if (seen->fault) {
        self->timeouts += seen->fault->code == TARGET_TIMED_OUT;
        return seen;
    }
    self->slowest_ms = MAX(self->slowest_ms, (g_get_monotonic_time() - start_us) / 1000 + 1);

    unsigned window_ms = self->spec->target->window_ms;
    bool unstarted = row_excuses(cell->row, cell->expected, seen->outcome);
    gint64 failure_ms =
        (unstarted ? seen->unstarted_failure_us : seen->unretried_failure_us) / 1000;
    if (window_ms && !scenario->slow && failure_ms >= window_ms)
        self->late_ms = failure_ms;
    return seen;
}

/* NULL if the cell cannot be run, which has then been reported. */
static scenario *scenario_for(const struct cell_worker *self, size_t job)
{
    const struct cell *cell = self->worker->cases->pdata[job];
    const target *target = self->spec->target;
    g_autoptr(json_t) written = cell_scenario(cell, target->scenario);
    enum lack lack = LACK_DESCRIPTION;
    g_autofree char *lacking = g_strdup(target_lacks(target, cell->id));
    if (!lacking)
        lacking = adaptation_find_lack(target, written);
    g_autoptr(scenario) adapted = lacking ? NULL : adaptation_apply(target, written);
    if (!lacking)
        lacking = needs_find_lack(cell, adapted, self->spec, &lack);
    if (!lacking)
        return g_steal_pointer(&adapted);
    runner_report(self->worker, job, &(struct evidence){ .lack = lack, .remark = lacking });
    return NULL;
}

/* NULL if the description lacks something that the cell needs. */
static scenario *adapt(const target *target, const struct cell *cell)
{
    g_autoptr(json_t) written = cell_scenario(cell, target->scenario);
    g_autofree char *lack = adaptation_find_lack(target, written);
    return lack || target_lacks(target, cell->id) ? NULL : adaptation_apply(target, written);
}

/* A control with no guard needs another launch than its cell, so the next cells' are run with it.
 */
static void run_controls_ahead(const struct cell_worker *self, size_t job)
{
    const GPtrArray *cells = self->worker->cases;
    for (size_t next = job; next < MIN(cells->len, job + CONTROLS_AHEAD); next++) {
        const struct cell *cell = cells->pdata[next];
        g_autoptr(scenario) adapted = adapt(self->spec->target, cell);
        bool ran = adapted && controls_run_ahead(self->controls, cell, adapted, next > job);
        if (next == job && !ran)
            return;
    }
}

/* Only the target's description knows some of the paths that a row expects. */
static outcome *expected_of(const struct cell *cell, const scenario *adapted)
{
    g_autoptr(json_t) written = outcome_to_json(cell->expected);
    g_autoptr(json_t) named = template_expand_json(written, adapted->names);
    return outcome_from_json(named);
}

static void try_cell(struct cell_worker *self, size_t job)
{
    const struct cell *cell = self->worker->cases->pdata[job];
    const target *target = self->spec->target;
    g_autoptr(scenario) adapted = scenario_for(self, job);
    if (!adapted)
        return;
    const scenario *sharer = self->worker->alone ? NULL : adapted;
    settle(self, sharer);
    self->job = job;
    outcome_free(self->expected);
    self->expected = expected_of(cell, adapted);
    if (sharer && target->cells_per_launch > 1 && (adapted->setups[0] || adapted->action))
        run_controls_ahead(self, job);

    g_autoptr(GError) fault = NULL;
    if (controls_check(self->controls, cell, adapted, &fault) == CONTROL_FAILED) {
        bool may_need_namespaces =
            self->worker->world->kind == WORLD_TRACED && strstr(fault->message, "bwrap");
        g_autofree char *cause = g_strconcat(
            fault->message,
            may_need_namespaces ? ". Its sandbox is bubblewrap, and " NEEDS_NAMESPACES_REMEDY : "",
            NULL);
        runner_report(self->worker, job,
                      &(struct evidence){ .fault = cause,
                                          .version = session_version(self->session),
                                          .trace = controls_trace(self->controls) });
        return;
    }
    self->doubtful_control = g_steal_pointer(&fault);
    if (!sharer)
        session_settle(self->session, NULL);
    /* The controls are earlier cells too, so any launch that can be shared may have been. */
    self->shared_launch = sharer && target->cells_per_launch > 1;
    const observation *seen = run_once(self, cell, adapted);
    for (size_t tries = 1; self->late_ms && tries < self->worker->tries; tries++) {
        if (session_settle(self->session, sharer)->fault ||
            judge_is_looser(cell, seen->outcome, (const char *const *)target->litter))
            break;
        seen = run_once(self, cell, adapted);
    }
    report(self, seen);
    self->reported = seen->fault ? NULL : outcome_copy(seen->outcome);
}

static void work(const struct worker *worker)
{
    const struct session_spec *spec = worker->context;
    g_autoptr(GError) fault = NULL;
    g_autoptr(session) session = session_new(worker->world, spec, &fault);
    g_autoptr(controls) controls = controls_new(session, spec->target, spec->passed);
    struct cell_worker self = {
        .worker = worker, .spec = spec, .session = session, .controls = controls
    };
    for (size_t job; pool_next(worker->pool, &job);) {
        if (session)
            try_cell(&self, job);
        else
            runner_report(worker, job, &(struct evidence){ .fault = fault->message });
    }
    settle(&self, NULL);
    outcome_free(self.expected);
}

static const char *id(const void *cell)
{
    return ((const struct cell *)cell)->id;
}

static result *blank(const void *test_case, const void *context)
{
    const struct cell *cell = test_case;
    const struct session_spec *spec = context;
    result *made = result_for_cell(cell);
    const char *page = NULL;
    if (spec->target)
        made->vendor = g_strdup(
            row_stance(cell->row, json_object_get(spec->target->description, "lineage"), &page));
    made->page = g_strdup(page);
    return made;
}

static json_t *definition(const void *test_case)
{
    const struct cell *cell = test_case;
    return json_pack("[s, o, o]", cell->id, outcome_to_json(cell->expected),
                     cell_scenario(cell, NULL));
}

const struct case_kind cell_kind = { id, blank, NULL, definition, work, NULL };

unsigned worker_patience_s(const target *target)
{
    return (MAX(target->timeout_ms, target->watch_ms) / 1000 + 1) *
           (2 * target->controls->len + PATIENCE_EXTRA_TIMEOUTS);
}

/* After any of these replies, a target may rightly stay silent until the cell gives up on it. */
static bool waits(const scenario *scenario)
{
    for (size_t i = 0; i < scenario->reply_count; i++) {
        enum reply_kind kind = scenario->replies[i].kind;
        if (kind >= REPLY_SILENCE && kind <= REPLY_UNKNOWN_CHOICE)
            return true;
    }
    return scenario->watches_late || scenario->watches_processes || scenario->faults ||
           scenario->closing_faults;
}

struct case_place worker_place(const void *cell, const void *context)
{
    const target *target = ((const struct session_spec *)context)->target;
    g_autoptr(scenario) adapted = target ? adapt(target, cell) : NULL;
    if (!adapted)
        return (struct case_place){ g_strdup(""), false };
    return (struct case_place){ session_fixture_launch_key(target, adapted), waits(adapted) };
}
