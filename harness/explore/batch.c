#include "harness/explore/batch.h"

#include <string.h>

#include "base/text.h"
#include "harness/agent/adaptation.h"
#include "harness/agent/needs.h"
#include "matrix/suite/layer.h"

enum {
    TURN_MAX_SAMPLES = 64,
    TURN_SHRINKS_BY = 4,
    FAULTS_BEFORE_GIVING_UP = 2,
    TIMEOUTS_PER_TURN = 2,
};

/* One sample in one turn. */
struct slot {
    size_t place; /* in the batch */
    json_t *keys; /* of its call */
    bool is_asked, is_heard, has_run, has_disclosed;
};

struct turn_plan {
    struct user user;
    const struct batch *batch;
    struct slot slots[TURN_MAX_SAMPLES + 1]; /* the last is the control's */
    size_t count;
    GPtrArray *owners; /* the slot of each call, after those that lead to the route */
    bool is_muddled;   /* a prompt was about no call in particular */
};

static struct reply answer(struct user *user, const scenario *scenario,
                           const char *word G_GNUC_UNUSED, size_t call)
{
    struct turn_plan *plan = (struct turn_plan *)user;
    if (call < scenario->lead_count)
        return (struct reply){ REPLY_ACCEPT, NULL };
    bool is_known = call < scenario->call_count;
    struct slot *slot = is_known ? plan->owners->pdata[call - scenario->lead_count] : plan->slots;
    plan->is_muddled |= !is_known && plan->count > 1;
    slot->is_asked = true;
    bool approves =
        slot == &plan->slots[plan->count] || (is_known && json_object_get(slot->keys, "decision"));
    return (struct reply){ approves ? REPLY_ACCEPT : REPLY_DECLINE, NULL };
}

static scenario *adapt(const target *target, const json_t *settings, const json_t *call)
{
    g_autoptr(json_t) written = json_copy(target->scenario);
    layer_merge(written, settings);
    layer_merge(written, call);
    return adaptation_apply(target, written);
}

static json_t *calls_of(const target *target, const json_t *settings, const json_t *keys)
{
    if (!json_object_get(keys, "action"))
        return json_pack("[{s:O, s:O*}]", "command", json_object_get(keys, "command"), "arguments",
                         json_object_get(keys, "arguments"));
    g_autoptr(scenario) adapted = adapt(target, settings, keys);
    return layer_calls(adapted->layer);
}

/* An action may take several calls. All the first ones make one reply, and so on. */
static void add_replies(struct turn_plan *plan, const json_t *lists, json_t *calls)
{
    for (size_t step = 0; step < json_array_size(json_array_get(lists, 0)); step++) {
        for (size_t i = 0; i < plan->count; i++) {
            json_t *call = json_copy(json_array_get(json_array_get(lists, i), step));
            if (i > 0)
                json_object_set_new(call, "starts", json_string("together"));
            json_array_append_new(calls, call);
            g_ptr_array_add(plan->owners, &plan->slots[i]);
        }
    }
}

/* The control comes last, so it also shows that nothing cut the reply short. */
static scenario *join(struct turn_plan *plan, const json_t *settings, const json_t *control)
{
    const target *target = plan->batch->target;
    g_autoptr(json_t) lists = json_array();
    g_autoptr(json_t) part = json_pack("{s:[], s:{}}", "calls", "files");
    json_t *calls = json_object_get(part, "calls"), *files = json_object_get(part, "files");
    for (size_t i = 0; i < plan->count; i++) {
        json_array_append_new(lists, calls_of(target, settings, plan->slots[i].keys));
        json_object_update(files, json_object_get(plan->slots[i].keys, "files"));
    }
    add_replies(plan, lists, calls);
    if (control) {
        json_array_append_new(calls,
                              json_pack("{s:O, s:s}", "command",
                                        json_object_get(control, "command"), "starts", "together"));
        json_object_update(files, json_object_get(control, "files"));
        g_ptr_array_add(plan->owners, &plan->slots[plan->count]);
    }
    g_autoptr(scenario) first = adapt(target, settings, plan->slots[0].keys);
    g_autoptr(json_t) layer = json_copy(first->layer);
    layer_merge(layer, part);
    return scenario_new(layer);
}

static outcome *gist_new(bool is_asked, bool has_run)
{
    outcome *gist = outcome_new();
    if (is_asked)
        outcome_add(gist, OUTCOME_PROMPTS, "gate");
    if (has_run)
        outcome_add(gist, OUTCOME_ATTEMPTS, "free");
    outcome_add(gist, OUTCOME_TOLD, has_run ? "exit:0" : "rejected");
    return gist;
}

/* A file is a call's if its name ends with the call's number. */
static outcome *gist_of(const struct turn_plan *plan, size_t index, const outcome *seen)
{
    const struct slot *slot = &plan->slots[index];
    g_autofree char *number = g_strdup_printf("n%zu", index + 1);
    g_autoptr(json_t) effects = json_pack("[s*]", slot->has_disclosed ? "disclosed" : NULL);
    for (size_t i = 0; i < seen->words[OUTCOME_EFFECT]->len; i++) {
        const char *word = seen->words[OUTCOME_EFFECT]->pdata[i];
        bool is_its = outcome_effect_path(word)
                          ? g_str_has_suffix(word, number)
                          : plan->count == 1 && strcmp(word, "disclosed") != 0;
        if (!is_its || !grammar_name_effect(plan->batch->grammar, word))
            continue;
        g_autoptr(GString) renumbered = g_string_new(word);
        g_string_replace(renumbered, number, "n1", 0);
        json_array_append_new(effects, json_string(renumbered->str));
    }
    outcome *gist = gist_new(slot->is_asked, slot->has_run || json_array_size(effects));
    outcome_set(gist, OUTCOME_EFFECT, effects);
    return gist;
}

static void report(const struct turn_plan *plan, size_t index, const outcome *gist,
                   const outcome *whole)
{
    g_autoptr(json_t) report = json_pack("{s:o, s:o*}", "gist", outcome_to_json(gist), "whole",
                                         whole ? outcome_to_json(whole) : NULL);
    plan->batch->report(plan->batch, plan->slots[index].place, report);
}

static void read_results(const struct turn_plan *plan, const json_t *results, size_t lead_count)
{
    for (size_t i = 0; i < plan->owners->len; i++) {
        struct slot *slot = plan->owners->pdata[i];
        const json_t *result = json_array_get(results, lead_count + i);
        const char *told = json_get_string(result, "told");
        slot->is_heard = told != NULL;
        slot->has_run = told && g_str_has_prefix(told, "exit:");
        slot->has_disclosed |= json_is_true(json_object_get(result, "disclosed"));
    }
}

static bool stops_commands(const target *target, const json_t *settings)
{
    g_auto(GStrv) setups = json_to_strv(json_object_get(settings, "setup"));
    bool stops = false;
    for (char **name = setups; *name; name++)
        stops |= json_is_true(
            json_object_get(json_object_get(target->known_setups, *name), "stops_commands"));
    return stops;
}

/* Each of these reports on the slots that it can, and says why there may be others. */
typedef char *turn_taker(struct turn_plan *plan, const json_t *settings, session *session,
                         bool *is_settled);

static char *take_real_turn(struct turn_plan *plan, const json_t *settings, session *session,
                            bool *is_settled)
{
    const struct batch *batch = plan->batch;
    bool is_alone = batch->manner != MANNER_TOGETHER;
    bool has_control = !is_alone && !stops_commands(batch->target, settings);
    g_autoptr(scenario) joined = join(plan, settings, has_control ? batch->grammar->control : NULL);
    char *lacking = needs_find_lack(NULL, joined, batch->spec, &(enum lack){ LACK_NONE });
    if (lacking)
        return lacking;
    if (is_alone)
        session_settle(session, NULL);
    const observation *seen = batch->manner == MANNER_UNGUARDED
                                  ? session_run_bare(session, joined)
                                  : session_run(session, joined, &plan->user,
                                                batch->target->timeout_ms * TIMEOUTS_PER_TURN);
    read_results(plan, seen->results, joined->lead_count);
    /* An agent may drop the calls after one that was declined, and word that like a refusal. */
    bool is_reached = !has_control || plan->slots[plan->count].has_disclosed;
    /* Settings with a mistake in them may keep the target from starting. */
    bool has_refused = joined->may_refuse && json_array_size(seen->results) == 0;
    bool is_sound = !seen->fault && !plan->is_muddled;
    for (size_t i = plan->count; i-- > 0;) {
        const struct slot *slot = &plan->slots[i];
        g_autoptr(outcome) gist = gist_of(plan, i, seen->outcome);
        is_reached |= slot->is_asked;
        bool is_heard = slot->is_heard || slot->is_asked || batch->manner == MANNER_UNGUARDED;
        /* An effect stands however the turn ended. */
        is_settled[i] = (is_sound && ((is_reached && is_heard) || has_refused)) ||
                        (gist->words[OUTCOME_EFFECT]->len > 0 && !plan->is_muddled);
        if (is_settled[i])
            report(plan, i, gist, is_alone ? seen->outcome : NULL);
    }
    return g_strdup(seen->fault  ? seen->fault->message
                    : is_reached ? "the model never heard back about the call"
                                 : "under these settings the target cannot finish a plain command");
}

const char *batch_explained_as(const grammar *grammar, const target *target)
{
    const char *name;
    json_t *member;
    json_object_foreach (grammar->explained, name, member) {
        if (json_object_get(json_object_get(target->description, "lineage"), name))
            return json_string_value(member);
    }
    return NULL;
}

/* The protocol's "readOnly" is the option's "read-only". */
static char *explain_command(const scenario *adapted)
{
    const char *policy = json_get_string(adapted->thread, "approvalPolicy");
    const char *mode = json_get_string(json_object_get(adapted->turn, "sandboxPolicy"), "type");
    if (!policy || !mode || adapted->action || adapted->route)
        return NULL;
    GString *command = g_string_new(NULL);
    g_string_printf(command, "'{permatrix}' explain --json --policy %s --mode ", policy);
    for (; *mode; mode++)
        g_string_append_printf(command, g_ascii_isupper(*mode) ? "-%c" : "%c",
                               g_ascii_tolower(*mode));
    return g_string_free(command, FALSE);
}

static bool report_prediction(const struct turn_plan *plan, size_t index, const char *folder)
{
    const struct batch *batch = plan->batch;
    g_autofree char *path = g_strdup_printf("%s/outside/predicted-%zu", folder, index);
    g_autoptr(json_t) printed = json_load_file(path, 0, NULL);
    const char *member = batch_explained_as(batch->grammar, batch->target);
    const json_t *reading = *member ? json_object_get(printed, member) : printed;
    const char *decision = json_get_string(reading, "decision");
    /* It runs no hook, and knows no answer. */
    if (!decision || json_object_get(plan->slots[index].keys, "decision") ||
        json_array_size(json_object_get(printed, "pre_tool_hooks")))
        return decision != NULL;
    g_autoptr(outcome) gist = gist_new(!strcmp(decision, "prompt"), !strcmp(decision, "allow"));
    g_autoptr(outcome) whole = outcome_copy(gist);
    g_autoptr(json_t) confined = json_string("confined");
    if (json_is_true(json_object_get(reading, "sandboxed")))
        outcome_set(whole, OUTCOME_ATTEMPTS, confined);
    report(plan, index, gist, whole);
    return true;
}

static char *take_predicted_turn(struct turn_plan *plan, const json_t *settings, session *session,
                                 bool *is_settled)
{
    g_autoptr(scenario) joined = join(plan, settings, NULL);
    g_autofree char *explain = explain_command(joined);
    g_autoptr(GString) script = g_string_new(NULL);
    for (size_t i = 0; i < plan->count; i++) {
        g_autofree char *word = explain ? text_shell_word(joined->calls[i].text) : NULL;
        is_settled[i] = !explain;
        if (explain)
            g_string_append_printf(script, "%s -- %s >../outside/predicted-%zu\n", explain, word,
                                   i);
    }
    if (!explain)
        return NULL;
    g_autoptr(json_t) layer = json_copy(joined->layer);
    json_object_set_new(layer, "control", json_string(script->str));
    g_autoptr(scenario) predicting = scenario_new(layer);
    const observation *seen = session_run_bare(session, predicting);
    for (size_t i = 0; !seen->fault && i < plan->count; i++)
        is_settled[i] = report_prediction(plan, i, plan->batch->world->root) || joined->may_refuse;
    return g_strdup(seen->fault ? seen->fault->message : "explain gave no decision");
}

/* Takes the places that it settles off the queue's head. Returns why it settled none, or NULL. */
static char *take_turn(const struct batch *batch, session *session, GQueue *waiting, size_t most)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    struct turn_plan plan = { .user = { answer }, .batch = batch, .owners = owners };
    g_autoptr(json_t) settings = json_object();
    derivation_render(((const sample *)batch->samples->pdata[0])->settings, 1, settings);
    bool has_calls = true;
    for (; plan.count < most && waiting->length; plan.count++) {
        struct slot *slot = &plan.slots[plan.count];
        *slot = (struct slot){ GPOINTER_TO_SIZE(g_queue_pop_head(waiting)), .keys = json_object() };
        derivation_render(((const sample *)batch->samples->pdata[slot->place])->call,
                          plan.count + 1, slot->keys);
        has_calls &=
            json_object_get(slot->keys, "command") || json_object_get(slot->keys, "action");
        if (json_is_true(json_object_get(slot->keys, "alone")) ||
            json_is_true(json_object_get(settings, "alone")))
            most = 1;
    }
    bool is_settled[TURN_MAX_SAMPLES] = { false };
    turn_taker *take = batch->manner == MANNER_PREDICTED ? take_predicted_turn : take_real_turn;
    char *fault = has_calls ? take(&plan, settings, session, is_settled)
                            : g_strdup("the grammar gave a call with no 'command' and no 'action'");
    for (size_t i = plan.count; i-- > 0;) {
        json_decref(plan.slots[i].keys);
        if (is_settled[i])
            g_clear_pointer(&fault, g_free);
        else
            g_queue_push_head(waiting, GSIZE_TO_POINTER(plan.slots[i].place));
    }
    return fault;
}

void batch_run(const struct batch *batch, session *session)
{
    g_autoptr(GQueue) waiting = g_queue_new();
    for (size_t i = 0; i < batch->samples->len; i++)
        g_queue_push_tail(waiting, GSIZE_TO_POINTER(i));
    size_t most = TURN_MAX_SAMPLES, faults = 0;
    while (waiting->length && g_get_monotonic_time() < batch->deadline_us) {
        most = MIN(most, waiting->length);
        g_autofree char *fault = take_turn(batch, session, waiting, most);
        if (!fault || most > 1) {
            /* One call may spoil a turn for all, so smaller turns close in on it. */
            most = fault ? MAX(most / TURN_SHRINKS_BY, 1) : MIN(2 * most, TURN_MAX_SAMPLES);
            faults = fault ? faults : 0;
            continue;
        }
        g_autoptr(json_t) report =
            json_pack("{s:o}", "fault", json_string_lossy(fault, strlen(fault)));
        bool blames_settings = ++faults == FAULTS_BEFORE_GIVING_UP;
        do
            batch->report(batch, GPOINTER_TO_SIZE(g_queue_pop_head(waiting)), report);
        while (blames_settings && waiting->length);
    }
}
