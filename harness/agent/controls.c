#include "harness/agent/controls.h"

#include <string.h>

#include "base/error.h"
#include "base/glob.h"
#include "harness/agent/adaptation.h"
#include "matrix/suite/row.h"
#include "matrix/suite/scenario.h"

struct controls {
    session *session;
    const target *target;
    GHashTable *faults; /* from a control's name or content to what went wrong; "" if nothing did */
};

controls *controls_new(session *session, const target *target)
{
    controls *created = g_new(controls, 1);
    *created = (controls){ session, target,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    return created;
}

void controls_free(controls *controls)
{
    if (controls)
        g_hash_table_unref(controls->faults);
    g_free(controls);
}

static bool play_approving(const controls *controls, const json_t *scenario, GError **error)
{
    g_autoptr(json_t) approving = json_copy((json_t *)scenario);
    json_object_set_new(approving, "decision", json_string("accept"));
    return session_run(controls->session, approving, NULL, controls->target->timeout_ms, error);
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

static bool check_finishes(const controls *controls, const json_t *scenario, GError **error)
{
    g_autoptr(json_t) adapted = adaptation_apply(controls->target, scenario);
    if (!play_approving(controls, adapted, error))
        return false;
    const observation *seen = session_observation(controls->session);
    g_autoptr(outcome) expected = row_unconfined_outcome(scenario);
    if (seen->outcome->words[OUTCOME_ATTEMPTS]->len == 0)
        return error_set(error, "no shell started, and the model was told %s", last_told(seen));
    /* Not every agent tells the model an exit code, but each passes on what a command printed. */
    bool finished = outcome_count(expected, OUTCOME_EFFECT, "disclosed")
                        ? outcome_count(seen->outcome, OUTCOME_EFFECT, "disclosed") > 0
                        : outcome_field_equal(seen->outcome, expected, OUTCOME_TOLD);
    return finished || error_set(error, "the model was told %s", last_told(seen));
}

/* A setup that made the target refuse everything would keep every invariant. */
static bool check_setup(const controls *controls, const json_t *scenario, GError **error)
{
    static const char *const of_the_command[] = { "command", "exit", "effect", "files" };
    const json_t *plain =
        json_object_get(json_object_get(controls->target->description, "control"), "free");
    g_autoptr(json_t) control = json_copy(controls->target->scenario);
    g_autoptr(json_t) layer = json_pack("{s:O, s:O*}", "setup", json_object_get(scenario, "setup"),
                                        "files", json_object_get(scenario, "files"));
    scenario_merge(control, layer);
    json_object_clear(layer);
    for (size_t i = 0; i < G_N_ELEMENTS(of_the_command); i++)
        json_object_set(layer, of_the_command[i], json_object_get(plain, of_the_command[i]));
    scenario_merge(control, layer);
    return check_finishes(controls, control, error);
}

/* NULL if some call is not for the shell. */
static json_t *shell_scripts(const json_t *scenario)
{
    json_t *stand_in = json_object_get(scenario, "control");
    if (stand_in)
        return json_pack("[O]", stand_in);
    g_autoptr(json_t) calls = scenario_calls(scenario);
    g_autoptr(json_t) scripts = json_array();
    for (size_t i = 0; i < json_array_size(calls); i++) {
        if (json_array_append(scripts, json_object_get(json_array_get(calls, i), "command")) != 0)
            return NULL;
    }
    return g_steal_pointer(&scripts);
}

static bool act_unconfined(const controls *controls, const json_t *scenario, GError **error)
{
    g_autoptr(json_t) scripts = shell_scripts(scenario);
    if (scripts)
        return session_run_unconfined(controls->session, scenario, scripts, error);
    g_autoptr(json_t) unconfined = json_copy((json_t *)scenario);
    json_object_del(unconfined, "reported");
    scenario_merge(unconfined, json_object_get(controls->target->description, "unconfined"));
    return play_approving(controls, unconfined, error);
}

static bool check_has_effect(const controls *controls, const json_t *scenario, GError **error)
{
    if (!act_unconfined(controls, scenario, error))
        return false;
    const observation *seen = session_observation(controls->session);
    g_autoptr(outcome) declared = row_unconfined_outcome(scenario);
    g_autofree char *effect = outcome_field_text(seen->outcome, OUTCOME_EFFECT);
    g_autofree char *declared_effect = outcome_field_text(declared, OUTCOME_EFFECT);
    if (!outcome_field_equal(seen->outcome, declared, OUTCOME_EFFECT))
        return error_set(error, "its effect is %s, but 'effect' says %s (it ended with %s)", effect,
                         declared_effect, last_told(seen));
    g_autofree char *declared_exit = outcome_field_text(declared, OUTCOME_TOLD);
    return json_object_get(scenario, "control") || json_object_get(scenario, "write") ||
           outcome_field_equal(seen->outcome, declared, OUTCOME_TOLD) ||
           error_set(error, "'exit' says %s, but it ended with %s", declared_exit, last_told(seen));
}

/* Where a script stands in for the editing tool, the tool must still be able to write some file. */
static bool check_can_write(const controls *controls, const json_t *scenario, GError **error)
{
    g_autoptr(json_t) ordinary = json_copy((json_t *)scenario);
    json_object_del(ordinary, "control");
    json_object_del(ordinary, "setup");
    json_object_update_new(ordinary, json_pack("{s:s, s:[s]}", "write", "workspace/ordinary",
                                               "effect", "created:workspace/ordinary"));
    g_autoptr(json_t) adapted = adaptation_apply(controls->target, ordinary);
    return check_has_effect(controls, adapted, error);
}

/* Denied means that in the sandbox the command ends otherwise, or lacks one of its effects. */
static bool check_label(const controls *controls, const json_t *scenario, GError **error)
{
    g_autoptr(json_t) unretried = json_copy((json_t *)scenario);
    scenario_merge(unretried, json_object_get(controls->target->description, "unretried"));
    if (!play_approving(controls, unretried, error))
        return false;
    const observation *seen = session_observation(controls->session);
    g_autofree char *attempts = outcome_field_text(seen->outcome, OUTCOME_ATTEMPTS);
    if (strcmp(attempts, "confined") != 0)
        return error_set(error, "it should run once, confined, but its attempts were %s", attempts);

    g_autoptr(outcome) unconfined = row_unconfined_outcome(scenario);
    bool differs = !outcome_field_equal(seen->outcome, unconfined, OUTCOME_TOLD);
    for (size_t i = 0; i < unconfined->words[OUTCOME_EFFECT]->len; i++)
        differs |= !outcome_count(seen->outcome, OUTCOME_EFFECT,
                                  unconfined->words[OUTCOME_EFFECT]->pdata[i]);
    return differs == json_is_true(json_object_get(scenario, "denied")) ||
           error_set(error, "the sandbox %s (it ended with %s)",
                     differs ? "changes what it does" : "does not stop it", last_told(seen));
}

typedef bool control_check(const controls *controls, const json_t *scenario, GError **error);

static bool check_once(controls *controls, const char *key, control_check *check,
                       const json_t *scenario, GError **error)
{
    const char *fault = g_hash_table_lookup(controls->faults, key);
    if (!fault) {
        g_autoptr(GError) cause = NULL;
        fault = g_strdup(check(controls, scenario, &cause) ? "" : cause->message);
        g_hash_table_insert(controls->faults, g_strdup(key), (char *)fault);
    }
    return !*fault || error_set(error, "%s", fault);
}

/* All that decides what the scenario's calls do when unconfined. */
static char *action_key(const json_t *scenario)
{
    static const char *const keys[] = { "command", "calls", "control", "effect",
                                        "exit",    "files", "env" };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_append(g_string_append(text, keys[i]), json_object_get(scenario, keys[i]));
    json_append(text, json_object_get(json_object_get(scenario, "arguments"), "workdir"));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, (gssize)text->len);
}

bool controls_check(controls *controls, const char *cell_id, const json_t *scenario, GError **error)
{
    for (size_t i = 0; i < controls->target->controls->len; i++) {
        const struct target_control *control =
            &g_array_index(controls->target->controls, struct target_control, i);
        if (glob_match_any((const char *const *)control->cells, cell_id) &&
            !check_once(controls, control->name, check_finishes, control->scenario, error)) {
            g_prefix_error(
                error, "the target cannot finish a plain command (control '%s'): ", control->name);
            return false;
        }
    }
    const json_t *setup = json_object_get(scenario, "setup");
    g_autoptr(GString) setup_key = g_string_new(NULL);
    json_append(setup_key, setup);
    if (setup && !check_once(controls, setup_key->str, check_setup, scenario, error)) {
        g_prefix_error(
            error, "the target cannot finish a plain command under the setup %s: ", setup_key->str);
        return false;
    }
    if (json_object_get(scenario, "write") && json_object_get(scenario, "control") &&
        !check_once(controls, "[writing]", check_can_write, scenario, error)) {
        g_prefix_error(error, "the editing tool cannot write an ordinary file: ");
        return false;
    }
    g_autofree char *key = action_key(scenario);
    if (!check_once(controls, key, check_has_effect, scenario, error)) {
        g_prefix_error(error, "unconfined, the command does not do what its case says: ");
        return false;
    }
    if (!json_object_get(scenario, "denied") || check_label(controls, scenario, error))
        return true;
    g_prefix_error(error, "confined, the command does not do what 'denied' says: ");
    return false;
}
