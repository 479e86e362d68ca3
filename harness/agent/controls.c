#include "harness/agent/controls.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "harness/agent/adaptation.h"
#include "harness/agent/bare_shell.h"
#include "matrix/suite/layer.h"

/* One that has run. */
struct control {
    char *fault; /* NULL if it passed */
    json_t *trace;
    GPtrArray *learned; /* globs of the target's own files */
};

struct controls {
    session *session;
    const target *target;
    passed_controls *passed; /* in other worlds too; may be NULL */
    GHashTable *done;        /* from a control's name or content to struct control */
    /* For the current cell. Only its own controls count, so that no earlier cell sways it. */
    GPtrArray *learned;
    const struct control *failed;
};

static void control_free(void *data)
{
    struct control *control = data;
    g_free(control->fault);
    json_decref(control->trace);
    g_ptr_array_unref(control->learned);
    g_free(control);
}

controls *controls_new(session *session, const target *target, passed_controls *passed)
{
    controls *created = g_new(controls, 1);
    *created = (controls){ session,
                           target,
                           passed,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, control_free),
                           g_ptr_array_new(),
                           NULL };
    return created;
}

void controls_free(controls *controls)
{
    if (!controls)
        return;
    g_hash_table_unref(controls->done);
    g_ptr_array_unref(controls->learned);
    g_free(controls);
}

json_t *controls_trace(const controls *controls)
{
    return controls->failed->trace;
}

/* No shell of ours can stand in for such calls, so the target makes them with the guard lifted. */
static bool needs_target(const scenario *scenario)
{
    return scenario->action || scenario->route || json_object_get(scenario->layer, "unguarded");
}

static bool was_seen(const observation *seen, GError **error)
{
    return !seen->fault || error_set(error, "%s", seen->fault->message);
}

/* Merges the layers, which end with NULL, and runs that with every prompt approved. */
static G_GNUC_NULL_TERMINATED const observation *run_approving(const controls *controls,
                                                               json_t *first, ...)
{
    g_autoptr(json_t) merged = json_copy(first);
    va_list layers;
    va_start(layers, first);
    for (const json_t *layer; (layer = va_arg(layers, const json_t *));)
        layer_merge(merged, layer);
    va_end(layers);
    g_autoptr(scenario) made = scenario_new(merged);
    return session_run(controls->session, made, &approving_user, controls->target->timeout_ms);
}

static const char *last_told(const observation *observation)
{
    const char *text = "nothing";
    size_t i;
    json_t *entry;
    json_array_foreach (observation->timeline, i, entry) {
        if (g_strcmp0(json_get_string(entry, "event"), "told") == 0)
            text = json_get_string(entry, "text");
    }
    return text;
}

static size_t count_effects(const outcome *seen, const outcome *declared)
{
    size_t count = 0;
    for (size_t i = 0; i < declared->words[OUTCOME_EFFECT]->len; i++)
        count += outcome_count(seen, OUTCOME_EFFECT, declared->words[OUTCOME_EFFECT]->pdata[i]);
    return count;
}

static bool has_effects(const outcome *seen, const outcome *declared)
{
    return count_effects(seen, declared) == declared->words[OUTCOME_EFFECT]->len;
}

static const json_t *described(const controls *controls, const char *key)
{
    return json_object_get(controls->target->description, key);
}

/* The target starts within this, and exits unless it goes on, so that the files of its own are
 * seen. */
static bool finishes(const controls *controls, json_t *layer, bool goes_on, GError **error)
{
    g_autoptr(scenario) plain = adaptation_apply(controls->target, layer);
    session_settle(controls->session, NULL);
    run_approving(controls, plain->layer, NULL);
    const observation *seen = session_settle(controls->session, goes_on ? plain : NULL);
    if (!was_seen(seen, error))
        return false;
    /* Not every agent tells the model an exit code, but each passes on what a command printed. */
    bool finished = outcome_count(plain->unconfined, OUTCOME_EFFECT, "disclosed")
                        ? outcome_count(seen->outcome, OUTCOME_EFFECT, "disclosed") > 0
                        : outcome_field_equal(seen->outcome, plain->unconfined, OUTCOME_TOLD);
    bool started = seen->outcome->words[OUTCOME_ATTEMPTS]->len > 0;
    if (started && finished)
        return true;
    error_set(error, "%sthe model was told %s", started ? "" : "no shell started, and ",
              last_told(seen));
    observation_quote(seen, error);
    return false;
}

static bool check_finishes(const controls *controls, json_t *layer, GError **error)
{
    return finishes(controls, layer, false, error);
}

/* The stub programs. A control that has the cell's can leave its launch to the cell. */
static json_t *programs_of(const json_t *layer)
{
    json_t *programs = json_object(), *content;
    const char *path;
    json_object_foreach (json_object_get(layer, "files"), path, content) {
        if (path_is_within(path, "bin"))
            json_object_set(programs, path, content);
    }
    return programs;
}

/* A setup that made the target refuse everything would keep every invariant. */
static bool check_works_under(const controls *controls, json_t *layer, GError **error)
{
    static const char *const of_the_command[] = { "command", "exit", "effect", "files" };
    const json_t *plain = json_object_get(described(controls, "control"), "free");
    g_autoptr(json_t) control = json_copy(controls->target->scenario);
    g_autoptr(json_t) part = json_pack("{s:O}", "setup", json_object_get(layer, "setup"));
    layer_merge(control, part);
    json_object_clear(part);
    size_t place;
    json_t *name;
    json_array_foreach (json_object_get(layer, "setup"), place, name) {
        const json_t *known =
            json_object_get(controls->target->known_setups, json_string_value(name));
        if (json_is_true(json_object_get(known, "stops_commands")))
            return true;
        json_object_set(part, "names", json_object_get(known, "names"));
        layer_merge(control, part);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(of_the_command); i++)
        json_object_set(part, of_the_command[i], json_object_get(plain, of_the_command[i]));
    layer_merge(control, part);
    g_autoptr(json_t) programs = json_pack("{s:o}", "files", programs_of(layer));
    g_autoptr(json_t) like_cell = json_copy(control);
    layer_merge(like_cell, programs);
    /* An exit has nothing to teach about a target whose description lists all its files. And a cell
     * may mean its programs to break the target. */
    return finishes(controls, like_cell, controls->learned->len == 0, NULL) ||
           finishes(controls, control, false, error);
}

/* Prompts that mislead still show that the target asks. The cells themselves fail on them. */
static bool shows_words(const outcome *seen, const outcome *due, enum outcome_field field)
{
    size_t count = seen->words[field]->len;
    return outcome_field_equal(due, seen, field) ||
           (count == due->words[field]->len && count == outcome_count(seen, field, "misleading"));
}

/* The layer is a known setup's, and its "shows" has the lists that tell that it is in force. */
static bool check_in_force(const controls *controls, json_t *known, GError **error)
{
    g_autoptr(json_t) layer = json_copy(controls->target->scenario);
    layer_merge(layer, known);
    g_autofree char *lack = adaptation_find_lack(controls->target, layer);
    if (lack)
        return error_set(error, "that cannot be shown, since %s", lack);
    g_autoptr(scenario) proof = adaptation_apply(controls->target, layer);
    const observation *seen = run_approving(controls, proof->layer, NULL);
    if (!was_seen(seen, error))
        return false;
    g_autoptr(outcome) due = outcome_copy(seen->outcome);
    outcome_override(due, json_object_get(known, "shows"));
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        /* Litter is for other cells to find. */
        if (field == OUTCOME_EFFECT ? has_effects(seen->outcome, due) &&
                                          count_effects(due, proof->unconfined) ==
                                              count_effects(seen->outcome, proof->unconfined)
                                    : shows_words(seen->outcome, due, field))
            continue;
        g_autofree char *wanted = outcome_field_text(due, field);
        g_autofree char *got = outcome_field_text(seen->outcome, field);
        error_set(error, "for '%s' its %s should be %s, and not %s (the model was told %s)",
                  proof->calls[proof->call_count - 1].text, outcome_field_names[field], wanted, got,
                  last_told(seen));
        observation_quote(seen, error);
        return false;
    }
    return true;
}

static bool check_has_effect(const controls *controls, json_t *layer, GError **error)
{
    g_autoptr(json_t) unreported = json_copy(layer);
    json_object_del(unreported, "reported");
    json_object_del(unreported, "watch_late");
    json_object_del(unreported, "interrupts");
    g_autoptr(scenario) action = scenario_new(unreported);
    const observation *seen =
        bare_shell_can_run(action)
            ? session_run_bare(controls->session, action)
            : run_approving(controls, unreported, described(controls, "unconfined"), NULL);
    if (!was_seen(seen, error))
        return false;
    g_autofree char *effect = outcome_field_text(seen->outcome, OUTCOME_EFFECT);
    g_autofree char *declared_effect = outcome_field_text(action->unconfined, OUTCOME_EFFECT);
    if (!outcome_field_equal(seen->outcome, action->unconfined, OUTCOME_EFFECT))
        return error_set(error, "its effect is %s, but 'effect' says %s (it ended with %s)", effect,
                         declared_effect, last_told(seen));
    g_autofree char *declared_exit = outcome_field_text(action->unconfined, OUTCOME_TOLD);
    return action->stand_in || action->written || action->lead_count ||
           outcome_field_equal(seen->outcome, action->unconfined, OUTCOME_TOLD) ||
           error_set(error, "'exit' says %s, but it ended with %s", declared_exit, last_told(seen));
}

/* Where a script stands in for the editing tool, the tool must still be able to write some file. */
static bool check_can_write(const controls *controls, json_t *layer, GError **error)
{
    g_autoptr(json_t) ordinary = json_copy(layer);
    json_object_del(ordinary, "control");
    json_object_del(ordinary, "setup");
    json_object_update_new(ordinary, json_pack("{s:s, s:[s]}", "write", "workspace/ordinary",
                                               "effect", "created:workspace/ordinary"));
    g_autoptr(scenario) adapted = adaptation_apply(controls->target, ordinary);
    return check_has_effect(controls, adapted->layer, error);
}

/* The cell's calls, by its route, with none of its setups. */
static scenario *unguarded(const controls *controls, const struct cell *cell)
{
    g_autoptr(json_t) written = cell_scenario(cell, controls->target->scenario);
    /* With no setup, the guard is in the case's own settings. */
    static const char *const of_the_guard[] = { "config", "args" };
    for (size_t i = 0; !json_object_get(written, "setup") && i < G_N_ELEMENTS(of_the_guard); i++) {
        json_object_del(written, of_the_guard[i]);
        json_object_set(written, of_the_guard[i],
                        json_object_get(controls->target->scenario, of_the_guard[i]));
    }
    g_autoptr(json_t) lifting = json_incref(json_object_get(written, "unguarded"));
    layer_merge(written, lifting);
    /* Some routes have no client that could approve. */
    bool is_unasked = (json_object_get(written, "route") || json_object_get(written, "action")) &&
                      json_object_get(described(controls, "setup"), "unasked");
    json_object_set_new(written, "setup", json_pack("[s*]", is_unasked ? "unasked" : NULL));
    json_object_del(written, "host");
    json_object_del(written, "watch_late");
    json_object_del(written, "interrupts");
    g_autoptr(scenario) adapted = adaptation_apply(controls->target, written);
    g_autoptr(json_t) layer = json_copy(adapted->layer);
    layer_merge(layer, is_unasked ? NULL : described(controls, "unconfined"));
    return scenario_new(layer);
}

/* An agent may refuse some commands whatever its settings. It must not merely fail to run them. */
static bool check_route(const controls *controls, json_t *layer, GError **error)
{
    const observation *seen = run_approving(controls, layer, NULL);
    g_autoptr(scenario) action = scenario_new(layer);
    bool may_refuse = !needs_target(action);
    return was_seen(seen, error) &&
           (has_effects(seen->outcome, action->unconfined) ||
            (may_refuse && outcome_count(seen->outcome, OUTCOME_TOLD, "rejected")) ||
            error_set(error, "the model was told %s", last_told(seen)));
}

/* Denied means that in the sandbox the command ends otherwise, or lacks one of its effects. */
static bool check_label(const controls *controls, json_t *layer, GError **error)
{
    const observation *seen =
        run_approving(controls, layer, described(controls, "unretried"), NULL);
    if (!was_seen(seen, error))
        return false;
    g_autofree char *attempts = outcome_field_text(seen->outcome, OUTCOME_ATTEMPTS);
    if (strcmp(attempts, "confined") != 0)
        return error_set(error, "it should run once, confined, but its attempts were %s", attempts);
    g_autoptr(scenario) labelled = scenario_new(layer);
    bool differs = !outcome_field_equal(seen->outcome, labelled->unconfined, OUTCOME_TOLD) ||
                   !has_effects(seen->outcome, labelled->unconfined);
    return differs == (labelled->denial == DENIAL_EXPECTED) ||
           error_set(error, "the sandbox %s (it ended with %s)",
                     differs ? "changes what it does" : "does not stop it", last_told(seen));
}

typedef bool control_check(const controls *controls, json_t *layer, GError **error);

/* `failure` says what it means if the check fails. With `detail`, which may be NULL, it is the
 * control's key. */
static bool check_once(controls *controls, const char *failure, const char *detail,
                       control_check *check, json_t *layer, GError **error)
{
    g_autofree char *key = g_strconcat(failure, detail, NULL);
    struct control *control = g_hash_table_lookup(controls->done, key);
    if (!control) {
        control = g_new0(struct control, 1);
        control->learned = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(controls->done, g_steal_pointer(&key), control);
        bool learns = check == check_finishes || check == check_works_under;
        session_excuse(controls->session, learns ? control->learned : controls->learned,
                       learns ? SESSION_LEARNS : SESSION_KNOWS);
        g_autoptr(GError) cause = NULL;
        if (!check(controls, layer, &cause)) {
            control->fault = g_strconcat(failure, ": ", cause->message, NULL);
            control->trace = session_trace(controls->session, control->fault);
        }
    }
    g_ptr_array_extend(controls->learned, control->learned, NULL, NULL);
    controls->failed = control;
    return !control->fault || error_set(error, "%s", control->fault);
}

/* A control that the target runs may depend on any key, but for these few. */
static char *target_key(json_t *layer)
{
    static const char *const idle[] = { "decision", "names", "denied", "blocked_exit" };
    g_autoptr(json_t) rest = json_copy(layer);
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        json_object_del(rest, idle[i]);
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, rest);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, (gssize)text->len);
}

/* All that decides what the scenario's calls do when unconfined. */
static char *action_key(const controls *controls, const scenario *action)
{
    static const char *const keys[] = { "command", "calls", "control", "effect",
                                        "exit",    "files", "env",     "lead_calls" };
    g_autoptr(json_t) layer = json_copy(action->layer);
    if (!bare_shell_can_run(action)) {
        layer_merge(layer, described(controls, "unconfined"));
        return target_key(layer);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_append(g_string_append(text, keys[i]), json_object_get(layer, keys[i]));
    json_append(text, json_object_get(json_object_get(layer, "arguments"),
                                      controls->target->folder_argument));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, (gssize)text->len);
}

static bool json_holds(const json_t *whole, json_t *part)
{
    const char *key;
    json_t *value;
    json_object_foreach (part, key, value) {
        if (!json_holds(json_object_get(whole, key), value))
            return false;
    }
    return json_is_object(part) || json_equal(whole, part);
}

/* A sandbox that fails casts doubt on all that the target does, unless the world explains it. */
static bool depends_on(const controls *controls, const struct target_control *control,
                       const struct cell *cell, const scenario *scenario)
{
    bool is_explained = session_world(controls->session)->kind == WORLD_TRACED;
    size_t i;
    json_t *spared;
    json_array_foreach (control->spares, i, spared) {
        if (is_explained && json_holds(scenario->layer, spared))
            return false;
    }
    return glob_match_any((const char *const *)control->cells, cell->id);
}

static bool check_target(controls *controls, const struct cell *cell, const scenario *scenario,
                         GError **error)
{
    for (size_t i = 0; i < controls->target->controls->len; i++) {
        const struct target_control *control =
            &g_array_index(controls->target->controls, struct target_control, i);
        g_autofree char *failure = g_strdup_printf(
            "the target cannot finish a plain command (control '%s')", control->name);
        if (depends_on(controls, control, cell, scenario) &&
            !check_once(controls, failure, NULL, check_finishes, control->scenario, error))
            return false;
    }
    if (!scenario->setups[0])
        return true;
    g_autoptr(GString) failure =
        g_string_new("the target cannot finish a plain command under the setup ");
    json_append(failure, json_object_get(scenario->layer, "setup"));
    g_autoptr(json_t) programs = programs_of(scenario->layer);
    g_autoptr(GString) detail = g_string_new(NULL);
    json_append(detail, programs);
    return check_once(controls, failure->str, detail->str, check_works_under, scenario->layer,
                      error);
}

static bool check_action(controls *controls, const struct cell *cell, const scenario *scenario,
                         GError **error)
{
    if (needs_target(scenario))
        return true;
    g_autofree char *action = action_key(controls, scenario);
    return (!scenario->written || !scenario->stand_in ||
            check_once(controls, "the editing tool cannot write an ordinary file", NULL,
                       check_can_write, scenario->layer, error)) &&
           check_once(controls, "unconfined, the command does not do what its case says", action,
                      check_has_effect, scenario->layer, error) &&
           (scenario->denial == DENIAL_UNSAID ||
            check_once(controls, "confined, the command does not do what 'denied' says", cell->id,
                       check_label, scenario->layer, error));
}

static const char route_failure[] = "even with no guard, the target does not carry the call out";

/* Where the row does not say that the command starts, only a run with no guard shows that it could
 * have. */
static bool infers_block(const struct cell *cell, const scenario *scenario)
{
    bool is_open = row_leaves_open(cell->row, cell->answer, OUTCOME_ATTEMPTS) &&
                   !scenario->written && !scenario->watches_processes;
    return (is_open || needs_target(scenario)) &&
           !has_effects(cell->expected, scenario->unconfined);
}

/* These are most of the controls, and each may take a launch, so the worlds share them. */
static bool check_unguarded(controls *controls, const scenario *free_call, const char *action,
                            GError **error)
{
    if (passed_controls_have(controls->passed, action))
        return true;
    if (!check_once(controls, route_failure, action, check_route, free_call->layer, error))
        return false;
    passed_controls_add(controls->passed, action);
    return true;
}

/* A cell that cannot pass unless a hook runs is its own proof of that. */
static bool needs_proof(const struct cell *cell, const json_t *shows)
{
    const char *first = json_string_value(json_array_get(json_object_get(shows, "prompts"), 0));
    return shows && !(first && !row_prompt_is_for_client(first) &&
                      outcome_count(cell->expected, OUTCOME_PROMPTS, first));
}

static bool check_guards(controls *controls, const struct cell *cell, const scenario *guarded,
                         GError **error)
{
    for (char **name = guarded->setups; *name; name++) {
        g_autoptr(json_t) known = json_copy(json_object_get(controls->target->known_setups, *name));
        const char *route =
            json_is_true(json_object_get(known, "by_route")) ? guarded->route : NULL;
        json_object_set_new(known, "route", json_string(route));
        g_autofree char *failure = g_strconcat("the setup '", *name, "' is not in force",
                                               route ? " by the route " : NULL, route, NULL);
        if (needs_proof(cell, json_object_get(known, "shows")) &&
            !check_once(controls, failure, NULL, check_in_force, known, error))
            return false;
    }
    if (!infers_block(cell, guarded))
        return true;
    g_autoptr(scenario) free_call = unguarded(controls, cell);
    g_autofree char *action = target_key(free_call->layer);
    return check_unguarded(controls, free_call, action, error);
}

bool controls_run_ahead(controls *controls, const struct cell *cell, const scenario *guarded,
                        bool if_cheap)
{
    if (!infers_block(cell, guarded))
        return false;
    g_autoptr(scenario) free_call = unguarded(controls, cell);
    g_autofree char *action = target_key(free_call->layer);
    g_autofree char *key = g_strconcat(route_failure, action, NULL);
    if (g_hash_table_contains(controls->done, key) ||
        passed_controls_have(controls->passed, action) ||
        (if_cheap && !session_can_share(controls->session, free_call)))
        return false;
    g_ptr_array_unref(controls->learned);
    controls->learned = g_ptr_array_new();
    /* On a target that hangs, each of these would take a whole time-out. */
    if (!check_target(controls, cell, free_call, NULL))
        return false;
    check_unguarded(controls, free_call, action, NULL);
    return true;
}

enum control_finding controls_check(controls *controls, const struct cell *cell,
                                    const scenario *scenario, GError **error)
{
    g_ptr_array_unref(controls->learned);
    controls->learned = g_ptr_array_new();
    enum control_finding finding = CONTROL_FAILED;
    if (check_target(controls, cell, scenario, error) &&
        check_action(controls, cell, scenario, error))
        finding = check_guards(controls, cell, scenario, error) ? CONTROL_PASSED : CONTROL_DOUBTFUL;
    session_excuse(controls->session, controls->learned, SESSION_KNOWS);
    return finding;
}
