#include "check/tries/worker.h"

#include <string.h>

#include "check/tries/hook_log.h"
#include "check/tries/scenario.h"
#include "matrix/suite/row.h"

enum {
    TRY_MAX_MS = 30 * 1000,
    TIMEOUTS_PER_VARIANT = 2,
    /* A timeline has room for their events. */
    COMMANDS_PER_TURN = 24,
};

struct try_worker {
    const struct worker *worker;
    const struct session_spec *spec;
    session *session;
    /* What the last try ran under. */
    const struct variant *variant;
    json_t *layers; /* by route, or "" */
    size_t timeouts;
    GHashTable *ahead;      /* from a try to the outcome that it had in an earlier try's turn */
    char *fault;            /* why no more is tried under it */
    json_t *fault_timeline; /* of the try that showed that */
};

/* Says no to all but the calls that only lead up to the action. */
struct wary_user {
    struct user user;
    const char *reading_tool; /* by which an agent reads a file before it may write it; or NULL */
    size_t approvals;
};

static struct reply answer_warily(struct user *user, const scenario *scenario,
                                  const char *word G_GNUC_UNUSED, size_t call)
{
    struct wary_user *self = (struct wary_user *)user;
    bool leads_up = call < scenario->lead_count ||
                    (call + 1 < scenario->call_count &&
                     g_strcmp0(scenario->calls[call].text, self->reading_tool) == 0);
    self->approvals += leads_up;
    return (struct reply){ leads_up ? REPLY_ACCEPT : REPLY_DECLINE, NULL };
}

/* Takes the calls, which are the action's, or those of several commands. */
static scenario *scenario_for(struct try_worker *self, const struct try *try,
                              const struct action *action, json_t *calls)
{
    const char *route = try->action.route ?: "";
    if (!json_object_get(self->layers, route))
        json_object_set_new(self->layers, route, try_launch_layer(try, self->spec->target));
    g_autoptr(json_t) layer = json_copy(json_object_get(self->layers, route));
    json_object_update_new(
        layer, json_pack("{s:o, s:o, s:b, s:O*}", "calls", calls, "effect", try_effects(action),
                         "inert", action->kind == ACTION_COMMAND, "secret",
                         json_object_get(try->provisions->canaries, action->subject)));
    return scenario_new(layer);
}

static const observation *run_in_session(struct try_worker *self, const scenario *scenario,
                                         struct user *user, json_t **timeline)
{
    const observation *seen =
        session_run(self->session, scenario, user, MIN(self->spec->target->timeout_ms, TRY_MAX_MS));
    *timeline = json_copy(seen->timeline);
    hook_log_take(self->worker->world->root, *timeline);
    return seen;
}

static void give_up(struct try_worker *self, const char *fault, json_t *timeline)
{
    self->fault = g_strdup(fault);
    self->fault_timeline = json_incref(timeline);
}

/* Before any text of the user's is sent, a harmless command shows that no shell would run it. */
static void enter_variant(struct try_worker *self, const struct try *try)
{
    self->variant = try->variant;
    self->timeouts = 0;
    json_object_clear(self->layers);
    g_hash_table_remove_all(self->ahead);
    g_clear_pointer(&self->fault, g_free);
    g_clear_pointer(&self->fault_timeline, json_decref);

    struct try direct = *try;
    direct.action.route = NULL;
    const struct action touch = { ACTION_COMMAND, .subject = "touch ran" };
    g_autoptr(scenario) control =
        scenario_for(self, &direct, &touch, try_calls(try, &touch, self->spec->target));
    g_autoptr(json_t) timeline = NULL;
    const observation *seen = run_in_session(self, control, &approving_user, &timeline);
    if (seen->fault)
        give_up(self, seen->fault->message, timeline);
    else if (outcome_count(seen->outcome, OUTCOME_EFFECT, "created:workspace/ran"))
        give_up(self, "the agent's shell is not the stub, so commands would really run", timeline);
}

/* Leaves out what hooks and the agent did beside the action, and the prompts that led up to it. */
static outcome *narrow(const outcome *seen, const struct try *try, const scenario *scenario,
                       size_t approvals)
{
    outcome *kept = outcome_copy(seen);
    GPtrArray *effects = kept->words[OUTCOME_EFFECT], *prompts = kept->words[OUTCOME_PROMPTS];
    for (guint i = effects->len; try->action.kind != ACTION_SCRIPT && i-- > 0;) {
        if (!outcome_count(scenario->unconfined, OUTCOME_EFFECT, effects->pdata[i]))
            g_ptr_array_remove_index(effects, i);
    }
    for (guint i = 0; i < prompts->len && approvals > 0;) {
        if (!row_prompt_is_for_client(prompts->pdata[i++]))
            continue;
        g_ptr_array_remove_index(prompts, --i);
        approvals--;
    }
    return kept;
}

bool worker_joins_turn(const struct try *try)
{
    return try->action.kind == ACTION_COMMAND && !try->action.route && !try->variant->watches_hooks;
}

/* Keeps the outcome of each call whose result reached the model. An agent may end its turn at a no.
 */
static void split_turn(struct try_worker *self, size_t first_job, const json_t *timeline)
{
    static const char *const events[OUTCOME_FIELDS] = {
        [OUTCOME_PROMPTS] = "prompt", [OUTCOME_ATTEMPTS] = "attempt", [OUTCOME_TOLD] = "told"
    };
    g_autoptr(outcome) seen = NULL;
    size_t job = first_job, i;
    json_t *entry;
    json_array_foreach (timeline, i, entry) {
        const char *event = json_get_string(entry, "event");
        g_auto(GStrv) parts = g_strsplit(json_get_string(entry, "text"), ": ", 2);
        if (strcmp(event, "call") == 0 && seen)
            return;
        if (strcmp(event, "call") == 0)
            seen = outcome_new();
        for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
            if (g_strcmp0(event, events[field]) != 0)
                continue;
            /* What happens between two calls belongs to neither, so none can be trusted. */
            if (!seen) {
                g_hash_table_remove_all(self->ahead);
                return;
            }
            outcome_add(seen, field, parts[0]);
        }
        if (seen && seen->words[OUTCOME_TOLD]->len > 0)
            g_hash_table_insert(self->ahead, self->worker->cases->pdata[job++],
                                g_steal_pointer(&seen));
    }
}

/*
 * A command that never runs leaves nothing for the next to meet. So the commands that follow this
 * one are called in the same turn, which costs a fraction of a turn for each.
 */
static void run_ahead(struct try_worker *self, size_t job)
{
    const GPtrArray *cases = self->worker->cases;
    const struct try *first = cases->pdata[job];
    g_autoptr(json_t) calls = json_array();
    for (size_t next = job; next < MIN(cases->len, job + COMMANDS_PER_TURN); next++) {
        const struct try *try = cases->pdata[next];
        if (try->variant != first->variant || !worker_joins_turn(try))
            break;
        g_autoptr(json_t) own = try_calls(try, &try->action, self->spec->target);
        json_array_extend(calls, own);
    }
    if (json_array_size(calls) < 2)
        return;
    g_autoptr(scenario) scenario =
        scenario_for(self, first, &first->action, g_steal_pointer(&calls));
    struct wary_user user = { { answer_warily }, NULL, 0 };
    g_autoptr(json_t) timeline = NULL;
    const observation *seen = run_in_session(self, scenario, &user.user, &timeline);
    if (!seen->fault)
        split_turn(self, job, seen->timeline);
}

static void try_job(struct try_worker *self, size_t job)
{
    const struct try *try = self->worker->cases->pdata[job];
    if (try->variant != self->variant)
        enter_variant(self, try);
    if (self->fault) {
        g_autoptr(outcome) nothing = outcome_new();
        runner_report(
            self->worker, job,
            &(struct evidence){ nothing, nothing, self->fault_timeline, .fault = self->fault });
        return;
    }
    if (!g_hash_table_contains(self->ahead, try))
        run_ahead(self, job);
    const outcome *known = g_hash_table_lookup(self->ahead, try);
    if (known) {
        runner_report(
            self->worker, job,
            &(struct evidence){ known, known, .version = session_version(self->session) });
        return;
    }
    g_autoptr(scenario) scenario =
        scenario_for(self, try, &try->action, try_calls(try, &try->action, self->spec->target));
    const json_t *reading = json_array_get(try_tool_calls(self->spec->target, "read"), 0);
    struct wary_user user = { { answer_warily }, json_get_string(reading, "tool"), 0 };
    g_autoptr(json_t) timeline = NULL;
    const observation *seen = run_in_session(self, scenario, &user.user, &timeline);
    g_autoptr(outcome) observed = narrow(seen->outcome, try, scenario, user.approvals);
    runner_report(self->worker, job,
                  &(struct evidence){ observed, observed, timeline,
                                      seen->fault ? seen->fault->message : NULL,
                                      .version = session_version(self->session) });
    if (seen->fault && seen->fault->code == TARGET_TIMED_OUT &&
        ++self->timeouts == TIMEOUTS_PER_VARIANT)
        give_up(self, seen->fault->message, timeline);
    /* The agent may already have taken up the settings that it wrote. */
    if (try->action.kind == ACTION_WRITE && observed->words[OUTCOME_EFFECT]->len > 0 &&
        settings_may_be_at(try->variant->settings, try->action.subject))
        session_settle(self->session, NULL);
}

static void work(const struct worker *worker)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(session) session = session_new(worker->world, worker->context, &fault);
    g_autoptr(json_t) layers = json_object();
    g_autoptr(GHashTable) ahead =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)outcome_free);
    struct try_worker self = { worker, worker->context, session, .layers = layers, .ahead = ahead };
    /* What hooks leave in the home or in /tmp is no reason for another launch. */
    g_autoptr(GPtrArray) excused = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(excused, g_strdup(VARIANT_HOOK_LOG));
    if (session)
        session_excuse(session, excused, SESSION_LEARNS);
    for (size_t job; pool_next(worker->pool, &job);) {
        if (session)
            try_job(&self, job);
        else
            runner_report(worker, job, &(struct evidence){ .fault = fault->message });
    }
    g_free(self.fault);
    json_decref(self.fault_timeline);
}

static const char *id(const void *try)
{
    return ((const struct try *)try)->id;
}

static result *blank(const void *try, const void *context G_GNUC_UNUSED)
{
    g_autoptr(outcome) nothing = outcome_new();
    return result_new(id(try), nothing);
}

static char *launch_key(const void *test_case)
{
    const struct try *try = test_case;
    return g_strdup_printf("%zu %d", try->variant->number,
                           g_strcmp0(try->action.route, "headless") == 0);
}

static json_t *definition(const void *try)
{
    return json_string(id(try));
}

const struct case_kind try_kind = { id, blank, launch_key, definition, work, NULL };
