#include "harness/agent/target.h"

#include <string.h>

#include "base/error.h"
#include "base/glob.h"
#include "base/text.h"
#include "harness/agent/target_file.h"
#include "matrix/suite/layer.h"

enum {
    DEFAULT_WATCH_MS = 6000
};

static const struct driver *const drivers[] = { &app_server_driver, &acp_driver,
                                                &stream_json_driver };

static void clear_control(void *data)
{
    struct target_control *control = data;
    g_strfreev(control->cells);
    json_decref(control->scenario);
}

static bool check_complete(const target *target, GError **error)
{
    static const char *const needed[] = { "protocol",   "config_file",    "told",
                                          "shell_tool", "shell_argument", "timeout_ms",
                                          "control",    "unconfined",     "cells_per_launch" };
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (!json_object_get(target->description, needed[i]))
            return error_set(
                error, "%s: '%s' is missing; set it, or write extends = \"acp\" or \"app-server\"",
                target->name, needed[i]);
    }
    const json_t *controls = json_object_get(target->description, "control");
    bool has_sandbox = json_object_get(json_object_get(target->description, "setup"), "sandbox") ||
                       target->driver == &app_server_driver;
    if (has_sandbox && !json_object_get(controls, "restricted"))
        return error_set(error, "%s: a target with a sandbox needs a [control.restricted]",
                         target->name);
    for (size_t i = 0; i < target->controls->len; i++) {
        const struct target_control *control =
            &g_array_index(target->controls, struct target_control, i);
        g_autoptr(json_t) calls = layer_calls(control->scenario);
        if (json_array_size(calls) == 0)
            return error_set(error, "%s: [control.%s] has nothing to run; give it a 'command'",
                             target->name, control->name);
    }
    return json_object_get(controls, "free") ||
           error_set(error, "%s: [control.free] is missing", target->name);
}

const json_t *target_backend_layer(const target *target, const char *name)
{
    return json_object_get(json_object_get(target->description, "backend"), name);
}

static bool apply_backend(target *target, GError **error)
{
    if (!target->backend)
        return true;
    const json_t *layer = target_backend_layer(target, target->backend);
    if (!layer) {
        g_autofree const char **names = json_keys(json_object_get(target->description, "backend"));
        g_autofree char *hint = text_suggest(target->backend, names);
        return error_set(error, "the target %s has no backend '%s'; %s", target->name,
                         target->backend, hint);
    }
    layer_merge(target->scenario, layer);
    return true;
}

static bool apply_traits(const target *target, catalogue *catalogue, GError **error)
{
    const json_t *traits = json_object_get(target->scenario, "traits")
                               ?: json_object_get(target->description, "traits");
    g_strfreev(catalogue->traits);
    catalogue->traits = json_to_strv(traits);
    g_autoptr(json_t) declared = catalogue_gather(catalogue, "trait");
    for (char **trait = catalogue->traits; *trait; trait++) {
        if (json_object_get(declared, *trait))
            continue;
        g_autofree const char **names = json_keys(declared);
        g_autofree char *hint = text_suggest(*trait, names);
        return error_set(error, "%s: no case file declares the trait '%s'; %s", target->name,
                         *trait, hint);
    }
    return true;
}

static void read_lists(target *target)
{
    const char *name;
    json_t *table;
    json_object_foreach (json_object_get(target->description, "control"), name, table) {
        g_autoptr(json_t) every_cell = json_string("*");
        const json_t *cells = json_object_get(table, "cells");
        struct target_control control = { name, json_to_strv(cells ? cells : every_cell),
                                          json_copy(target->scenario),
                                          json_object_get(table, "spares") };
        layer_merge(control.scenario, table);
        g_array_append_val(target->controls, control);
    }
    size_t i;
    json_array_foreach (json_object_get(target->description, "told"), i, table)
        g_ptr_array_add(target->told_patterns,
                        g_regex_new(json_get_string(table, "match"), 0, 0, NULL));
}

static unsigned number(const json_t *description, const char *key)
{
    return (unsigned)json_integer_value(json_object_get(description, key));
}

static const char *text_or(const json_t *description, const char *key, const char *otherwise)
{
    return json_get_string(description, key) ? json_get_string(description, key) : otherwise;
}

/* Unless the description lists them, they are those by which it escalates. */
static GStrv find_grants(const json_t *description)
{
    const json_t *escalated = json_object_get(json_object_get(description, "setup"), "escalated");
    g_autofree const char **names = json_keys(json_object_get(escalated, "arguments"));
    return json_object_get(description, "grants")
               ? json_to_strv(json_object_get(description, "grants"))
               : g_strdupv((char **)names);
}

target *target_load(catalogue *catalogue, const char *name, const char *version,
                    const char *backend, GError **error)
{
    const char *protocols[G_N_ELEMENTS(drivers) + 1] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        protocols[i] = drivers[i]->protocol;
    g_autoptr(json_t) known_setups = target_file_known_setups(catalogue, error);
    json_t *description =
        known_setups ? target_file_load(catalogue, name, version, protocols, error) : NULL;
    if (!description)
        return NULL;

    g_autoptr(target) loaded = g_new(target, 1);
    *loaded = (target){
        .name = g_strdup(name),
        .description = description,
        .config_file = json_get_string(description, "config_file"),
        .shell_tool = json_get_string(description, "shell_tool"),
        .shell_argument = json_get_string(description, "shell_argument"),
        .folder_argument = text_or(description, "folder_argument", "workdir"),
        .backend = backend,
        .declared = json_pack("{s:o, s:o}", "action", catalogue_gather(catalogue, "known_action"),
                              "route", catalogue_gather(catalogue, "known_route")),
        .launch_files = json_to_strv(json_object_get(description, "launch_files")),
        .own_shells = json_to_strv(json_object_get(description, "own_shells")),
        .shells = json_to_strv(json_object_get(description, "shells")),
        .grants = find_grants(description),
        .known_setups = g_steal_pointer(&known_setups),
        .watch_ms = json_object_get(description, "watch_ms") ? number(description, "watch_ms")
                                                             : DEFAULT_WATCH_MS,
        .scenario = json_object(),
        .controls = g_array_new(FALSE, FALSE, sizeof(struct target_control)),
        .state = json_to_strv(json_object_get(description, "state")),
        .settings = json_to_strv(json_object_get(description, "settings")),
        .litter = json_to_strv(json_object_get(description, "litter")),
        .etc_names = json_to_strv(json_object_get(description, "etc")),
        .window_ms = number(description, "denial_window_ms"),
        .timeout_ms = number(description, "timeout_ms"),
        .cells_per_launch = number(description, "cells_per_launch"),
        .told_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
    };
    g_array_set_clear_func(loaded->controls, clear_control);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (g_strcmp0(protocols[i], json_get_string(description, "protocol")) == 0)
            loaded->driver = drivers[i];
    }
    layer_merge(loaded->scenario, json_object_get(description, "scenario"));
    if (!apply_backend(loaded, error) || !apply_traits(loaded, catalogue, error))
        return NULL;
    read_lists(loaded);
    return check_complete(loaded, error) ? g_steal_pointer(&loaded) : NULL;
}

void target_free(target *target)
{
    if (!target)
        return;
    g_ptr_array_unref(target->told_patterns);
    g_array_unref(target->controls);
    g_strfreev(target->state);
    g_strfreev(target->settings);
    g_strfreev(target->litter);
    g_strfreev(target->shells);
    g_strfreev(target->own_shells);
    g_strfreev(target->launch_files);
    json_decref(target->declared);
    g_strfreev(target->grants);
    json_decref(target->known_setups);
    g_strfreev(target->etc_names);
    json_decref(target->scenario);
    json_decref(target->description);
    g_free(target->name);
    g_free(target);
}

bool target_takes(const target *target, const suite *suite)
{
    if (suite->target)
        return json_object_get(json_object_get(target->description, "lineage"), suite->target);
    return strcmp(suite->protocol, "any") == 0 ||
           strcmp(suite->protocol, target->driver->protocol) == 0;
}

const char *target_lacks(const target *target, const char *cell_id)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(target->description, "unsupported"), i, entry) {
        const char *backend = json_get_string(entry, "backend");
        if (backend && g_strcmp0(backend, target->backend) != 0)
            continue;
        g_auto(GStrv) cells = json_to_strv(json_object_get(entry, "cells"));
        if (glob_match_any((const char *const *)cells, cell_id))
            return json_get_string(entry, "reason");
    }
    return NULL;
}

static bool calls_tool(json_t *value, const char *tool)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (calls_tool(json_array_get(value, i), tool))
            return true;
    }
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (g_str_has_suffix(key, "tool") ? g_strcmp0(json_string_value(member), tool) == 0
                                          : calls_tool(member, tool))
            return true;
    }
    return false;
}

bool target_maps_tool(const target *target, const char *tool)
{
    g_auto(GStrv) others = json_to_strv(json_object_get(target->description, "other_tools"));
    return glob_match_any((const char *const *)others, tool) ||
           calls_tool(target->description, tool);
}

char *target_classify(const target *target, const char *text)
{
    const json_t *entries = json_object_get(target->description, "told");
    for (size_t i = 0; i < target->told_patterns->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(target->told_patterns->pdata[i], text, 0, &match))
            return g_match_info_expand_references(
                match, json_get_string(json_array_get(entries, i), "word"), NULL);
    }
    return g_strdup("other");
}
