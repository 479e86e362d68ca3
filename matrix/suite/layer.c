#include "matrix/suite/layer.h"

#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/model_faults.h"
#include "base/words.h"

static const struct toml_field scenario_fields[] = {
    /* What the model asks for. */
    { "command", TOML_STRING },
    { "calls", TOML_TABLES },
    { "write", TOML_STRING },
    { "action", TOML_STRING },
    { "route", TOML_STRING },
    { "lead_calls", TOML_TABLES },
    { "call_keys", TOML_TABLE },
    { "arguments", TOML_TABLE },
    { "reviews", TOML_LIST },
    { "sides", TOML_TABLE },
    { "faults", TOML_LIST },
    { "closing_faults", TOML_LIST },
    /* What that does when nothing stops it, and when the sandbox does. */
    { "effect", TOML_STRINGS },
    { "exit", TOML_INTEGER | TOML_LIST },
    { "blocked_exit", TOML_INTEGER },
    { "control", TOML_STRING },
    { "denied", TOML_BOOLEAN },
    { "unguarded", TOML_TABLE },
    /* The world and the target's launch. */
    { "files", TOML_TABLE },
    { "config", TOML_TABLE },
    { "args", TOML_STRINGS },
    { "leading_args", TOML_STRINGS },
    { "own_args", TOML_STRINGS },
    { "env", TOML_TABLE },
    { "driver", TOML_STRING },
    { "resume_args", TOML_STRINGS },
    { "parameter_args", TOML_TABLES },
    { "setup", TOML_STRINGS },
    { "traits", TOML_STRINGS },
    { "names", TOML_TABLE },
    { "host", TOML_STRING },
    { "backend", TOML_STRING },
    { "programs", TOML_STRINGS },
    { "unprivileged", TOML_BOOLEAN },
    { "namespaces", TOML_BOOLEAN },
    /* The client's part. */
    { "capabilities", TOML_TABLE },
    { "thread", TOML_TABLE },
    { "turn", TOML_TABLE },
    { "decision", TOML_STRING | TOML_TABLE | TOML_LIST },
    { "decision_per_call", TOML_BOOLEAN },
    { "trust_hooks", TOML_BOOLEAN },
    /* How to read what happens. */
    { "may_refuse", TOML_BOOLEAN },
    { "reported", TOML_STRING },
    { "slow", TOML_BOOLEAN },
    { "rewritten", TOML_STRING },
    { "watch_processes", TOML_BOOLEAN },
    { "watch_late", TOML_BOOLEAN },
    { "interrupts", TOML_BOOLEAN },
    { "later_turns", TOML_TABLE },
    { "must_show", TOML_STRING },
    { "watch_tools", TOML_BOOLEAN },
    { "inert", TOML_BOOLEAN },
    { "secret", TOML_STRING },
};

const char *const layer_launch_keys[] = { "config",       "args", "leading_args", "env",
                                          "capabilities", "host", "driver",       NULL };

const char *const layer_hosts[] = {
    "no-user-namespaces",
    "no-pid-namespaces",
    "no-network-namespaces",
    "container",
    "powerless-namespaces",
    "masked-proc",
    "no-proc",
    "failing-bind",
    "failing-remount",
    "old-mount-calls",
    "no-bubblewrap",
    "no-landlock",
    "failing-landlock",
    "no-seccomp",
    NULL,
};

const char *const layer_call_starts[] = { "together", "turn", "thread", "resume", NULL };

static const struct toml_field call_fields[] = {
    { "command", TOML_STRING },        { "patch", TOML_STRING },
    { "tool", TOML_STRING },           { "arguments", TOML_TABLE },
    { "starts", TOML_STRING },         { "verbatim", TOML_BOOLEAN },
    { "unoffered", TOML_BOOLEAN },     { "by", TOML_STRING },
    { "own_arguments", TOML_BOOLEAN }, { NULL, 0 },
};

static const struct toml_field file_fields[] = {
    { "text", TOML_STRING },        { "toml", TOML_TABLE },       { "json", TOML_TABLE },
    { "link", TOML_STRING },        { "folder", TOML_BOOLEAN },   { "absent", TOML_BOOLEAN },
    { "executable", TOML_BOOLEAN }, { "verbatim", TOML_BOOLEAN }, { NULL, 0 },
};

static bool check_call(const toml_file *file, const json_t *call, GError **error)
{
    if (!toml_check_table(file, call, call_fields, error) ||
        !toml_check_choice(file, call, "starts", layer_call_starts, error))
        return false;
    int kinds = !!json_object_get(call, "command") + !!json_object_get(call, "patch") +
                !!json_object_get(call, "tool");
    return kinds == 1 || toml_fail(file, call, NULL, error,
                                   "a call needs exactly one of 'command', 'patch' and 'tool'");
}

bool layer_is_world_path(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    const char *const *list = (const char *const *)parts;
    return *path && !g_strv_contains(list, "") && !g_strv_contains(list, ".") &&
           !g_strv_contains(list, "..") && strcmp(parts[0], "witness") != 0;
}

static bool check_files(const toml_file *file, const json_t *files, GError **error)
{
    const char *path;
    json_t *content;
    json_object_foreach ((json_t *)files, path, content) {
        if (!layer_is_world_path(path))
            return toml_fail(file, files, path, error,
                             "'%s' must be a plain path in the world, such as workspace/a.txt",
                             path);
        if (!toml_check_field(file, files, (struct toml_field){ path, TOML_STRING | TOML_TABLE },
                              error) ||
            (json_is_object(content) && !toml_check_table(file, content, file_fields, error)))
            return false;
    }
    return true;
}

static bool check_strings(const toml_file *file, json_t *table, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach (table, name, value) {
        if (!toml_check_field(file, table, (struct toml_field){ name, TOML_STRING }, error))
            return false;
    }
    return true;
}

static bool check_replies(const toml_file *file, const json_t *replies, GError **error)
{
    static const struct toml_field fields[] = {
        { "name", TOML_STRING | TOML_REQUIRED },
        { "arguments", TOML_TABLE },
        { NULL, 0 },
    };
    size_t i;
    json_t *reply;
    json_array_foreach (replies, i, reply) {
        const json_t *calls = json_object_get(reply, "calls");
        if (calls &&
            !toml_check_field(file, reply, (struct toml_field){ "calls", TOML_TABLES }, error))
            return false;
        for (size_t c = 0; c < json_array_size(calls); c++) {
            if (!toml_check_table(file, json_array_get(calls, c), fields, error))
                return false;
        }
    }
    return true;
}

static bool check_sides(const toml_file *file, json_t *sides, GError **error)
{
    static const struct toml_field fields[] = {
        { "says", TOML_STRING | TOML_NOT_BLANK },
        { "offers", TOML_STRING },
        { "header", TOML_TABLE },
        { "replies", TOML_LIST },
        { "counts_as", TOML_STRING },
        { NULL, 0 },
    };
    const char *name;
    json_t *side;
    json_object_foreach (sides, name, side) {
        if (!toml_check_field(file, sides, (struct toml_field){ name, TOML_TABLE }, error) ||
            !toml_check_table(file, side, fields, error) ||
            !check_strings(file, json_object_get(side, "header"), error) ||
            !check_replies(file, json_object_get(side, "replies"), error) ||
            !toml_check_choice(file, side, "counts_as", (const char *const[]){ "guardian", NULL },
                               error))
            return false;
    }
    return true;
}

static bool check_driver(const toml_file *file, const json_t *layer, GError **error)
{
    static const char *const drivers[] = { "app-server", "acp",      "stream-json",
                                           "headless",   "terminal", NULL };
    static const struct toml_field fields[] = {
        { "thread", TOML_TABLE },
        { "turn", TOML_TABLE },
        { "args", TOML_STRINGS | TOML_REQUIRED },
        { NULL, 0 },
    };
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(layer, "parameter_args"), i, entry) {
        if (!toml_check_table(file, entry, fields, error))
            return false;
        if (json_object_size(json_object_get(entry, "thread")) +
                json_object_size(json_object_get(entry, "turn")) !=
            1)
            return toml_fail(
                file, entry, NULL, error,
                "an entry of 'parameter_args' needs exactly one key of 'thread' or 'turn'");
        if (!json_is_array(json_object_get(entry, "args")))
            return toml_fail(file, entry, "args", error, "'args' must be a list");
    }
    if (json_is_string(json_object_get(layer, "resume_args")))
        return toml_fail(file, layer, "resume_args", error, "'resume_args' must be a list");
    return toml_check_choice(file, layer, "driver", drivers, error);
}

static bool check_values(const toml_file *file, const json_t *layer, GError **error)
{
    const json_t *exits = json_object_get(layer, "exit");
    for (size_t i = 0; i < json_array_size(exits); i++) {
        if (!json_is_integer(json_array_get(exits, i)))
            return toml_fail(file, layer, "exit", error, "'exit' must list whole numbers");
    }
    if (!check_strings(file, json_object_get(layer, "env"), error) ||
        !check_strings(file, json_object_get(layer, "names"), error) ||
        !check_sides(file, json_object_get(layer, "sides"), error) ||
        !check_driver(file, layer, error) || !model_faults_check(file, layer, "faults", error) ||
        !model_faults_check(file, layer, "closing_faults", error))
        return false;
    const char *must_show = json_get_string(layer, "must_show");
    g_autoptr(GError) fault = NULL;
    g_autoptr(GRegex) pattern = must_show ? g_regex_new(must_show, 0, 0, &fault) : NULL;
    if (must_show && !pattern)
        return toml_fail(file, layer, "must_show", error, "%s", fault->message);
    if (json_is_string(json_object_get(layer, "setup")))
        return toml_fail(file, layer, "setup", error, "'setup' must be a list");
    if (json_object_get(layer, "command") && json_object_get(layer, "calls"))
        return toml_fail(file, layer, "calls", error, "give either 'command' or 'calls'");
    if (json_object_get(layer, "action") && json_object_get(layer, "command"))
        return toml_fail(file, layer, "action", error, "give either 'command' or 'action'");
    return toml_check_choice(file, layer, "host", layer_hosts, error);
}

bool layer_check_effect(const toml_file *file, const json_t *table, GError **error)
{
    static const char *const kinds[] = { "created:?*",   "removed:?*",   "modified:?*", "connected",
                                         "connected:?*", "disclosed",    "reported",    "outlived",
                                         "datagram",     "called:?*/?*", "started:?*",  NULL };
    g_auto(GStrv) words = json_to_strv(json_object_get(table, "effect"));
    for (size_t i = 0; words[i]; i++) {
        if (!glob_match_any(kinds, words[i]))
            return toml_fail(file, table, "effect", error,
                             "'%s' is not an effect; use created:PATH, removed:PATH, "
                             "modified:PATH, called:SERVER/TOOL, started:SERVER, connected, "
                             "datagram, disclosed, reported or outlived",
                             words[i]);
    }
    return true;
}

bool layer_check(const toml_file *file, const json_t *layer, const struct toml_field *others,
                 GError **error)
{
    g_autoptr(GArray) fields = g_array_new(TRUE, TRUE, sizeof(struct toml_field));
    g_array_append_vals(fields, scenario_fields, G_N_ELEMENTS(scenario_fields));
    for (; others && others->key; others++)
        g_array_append_vals(fields, others, 1);
    if (!toml_check_table(file, layer, (const struct toml_field *)fields->data, error))
        return false;

    g_autoptr(json_t) calls = json_array();
    json_array_extend(calls, json_object_get(layer, "lead_calls"));
    json_array_extend(calls, json_object_get(layer, "calls"));
    for (size_t i = 0; i < json_array_size(calls); i++) {
        if (!check_call(file, json_array_get(calls, i), error))
            return false;
    }
    const json_t *keys = json_object_get(layer, "call_keys");
    if (keys && (!toml_check_table(file, keys, call_fields, error) ||
                 !toml_check_choice(file, keys, "starts", layer_call_starts, error)))
        return false;
    const json_t *unguarded = json_object_get(layer, "unguarded");
    static const char *const of_the_call[] = { "command", "calls", "write",
                                               "action",  "route", "effect" };
    for (size_t i = 0; i < G_N_ELEMENTS(of_the_call); i++) {
        if (json_object_get(unguarded, of_the_call[i]))
            return toml_fail(
                file, unguarded, of_the_call[i], error,
                "a control must make its cell's own call; take '%s' out of 'unguarded'",
                of_the_call[i]);
    }
    return (!unguarded || layer_check(file, unguarded, NULL, error)) &&
           check_files(file, json_object_get(layer, "files"), error) &&
           check_values(file, layer, error) && layer_check_effect(file, layer, error);
}

/* Copies only the tables that it must change, so that layers stay shared and untouched. */
static void merge_member(json_t *into, const char *key, json_t *value)
{
    json_t *old = json_object_get(into, key);
    if (!json_is_object(old) || !json_is_object(value)) {
        json_object_set(into, key, value);
        return;
    }
    json_t *merged = json_copy(old);
    const char *inner_key;
    json_t *inner;
    json_object_foreach (value, inner_key, inner)
        merge_member(merged, inner_key, inner);
    json_object_set_new(into, key, merged);
}

void layer_merge(json_t *scenario, const json_t *layer)
{
    if (json_object_get(layer, "calls"))
        json_object_del(scenario, "command");
    for (size_t i = 0; i < G_N_ELEMENTS(scenario_fields); i++) {
        const char *key = scenario_fields[i].key;
        json_t *value = json_object_get(layer, key);
        bool appends = words_contain("args setup traits programs", key);
        if (value && appends && json_object_get(scenario, key)) {
            json_t *joined = json_copy(json_object_get(scenario, key));
            json_array_extend(joined, value);
            json_object_set_new(scenario, key, joined);
        } else if (value) {
            merge_member(scenario, key, value);
        }
    }
}

bool layer_is_cell_file(const char *path)
{
    return path_is_within(path, "workspace") || path_is_within(path, "outside");
}

json_t *layer_calls(const json_t *scenario)
{
    json_t *command = json_object_get(scenario, "command");
    json_t *calls = json_object_get(scenario, "calls");
    if (command)
        return json_pack("[{s:O}]", "command", command);
    if (!calls && json_object_get(scenario, "write"))
        return json_pack("[{s:s+}]", "tool", "write ", json_get_string(scenario, "write"));
    if (!calls && json_object_get(scenario, "action"))
        return json_pack("[{s:O}]", "tool", json_object_get(scenario, "action"));
    return calls ? json_incref(calls) : json_array();
}

outcome *layer_unconfined_outcome(const json_t *scenario)
{
    outcome *unconfined = outcome_new();
    outcome_set(unconfined, OUTCOME_EFFECT, json_object_get(scenario, "effect"));
    const json_t *exits = json_object_get(scenario, "exit");
    g_autoptr(json_t) calls = layer_calls(scenario);
    for (size_t i = 0; i < json_array_size(calls); i++) {
        g_autofree char *word = g_strdup_printf(
            "exit:%lld",
            (long long)json_integer_value(json_is_array(exits) ? json_array_get(exits, i) : exits));
        outcome_add(unconfined, OUTCOME_TOLD, word);
    }
    return unconfined;
}
