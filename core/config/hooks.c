#include "core/config/hooks.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "core/config/layers.h"
#include "core/config/requirements.h"
#include "core/config/schema.h"

enum {
    DEFAULT_TIMEOUT_S = 600,
    MAX_TIMEOUT_S = 7 * 24 * 3600,
};

static const struct {
    const char *table, *label;
} EVENTS[] = {
    [HOOK_PRE_TOOL_USE] = { "PreToolUse", "pre_tool_use" },
    [HOOK_PERMISSION_REQUEST] = { "PermissionRequest", "permission_request" },
};

static const char *const SOURCE_NAMES[] = {
    [LAYER_SYSTEM] = "system",
    [LAYER_USER] = "user",
    [LAYER_PROJECT] = "project",
    [LAYER_SESSION] = "sessionFlags",
    [LAYER_MANAGED] = "legacyManagedConfigFile",
};

/* One file's hooks on their way in. */
struct source {
    const toml_file *file;
    enum layer_kind kind;
    const json_t *states; /* [hooks.state] of the layers that may vouch for a hook */
    bool bypass_trust;
};

static bool matches_everything(const char *matcher)
{
    return !matcher || !*matcher || g_str_equal(matcher, "*");
}

static bool is_list_of_names(const char *matcher)
{
    return !matcher[strspn(matcher, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_|")];
}

static bool matcher_selects(const char *matcher, const char *name)
{
    if (!is_list_of_names(matcher))
        return g_regex_match_simple(matcher, name, 0, 0);
    g_auto(GStrv) names = g_strsplit(matcher, "|", -1);
    return g_strv_contains((const char *const *)names, name);
}

bool config_hook_applies(const struct config_hook *hook, const char *tool_name)
{
    if (matches_everything(hook->matcher) || matcher_selects(hook->matcher, tool_name))
        return true;
    return g_str_equal(tool_name, "apply_patch") &&
           (matcher_selects(hook->matcher, "Write") || matcher_selects(hook->matcher, "Edit"));
}

/* Codex skips a hook whose matcher is broken, which turns a guard off. */
static bool check_matcher(const toml_file *file, const json_t *group, GError **error)
{
    const char *matcher = json_get_string(group, "matcher");
    if (matches_everything(matcher) || is_list_of_names(matcher))
        return true;
    g_autoptr(GRegex) regex = g_regex_new(matcher, 0, 0, NULL);
    return regex || store_fail(store_origin_in(file, group, "matcher"), error,
                               "the matcher '%s' is not a regular expression", matcher);
}

/* The same digest as Codex's, so that a hook trusted there is trusted here. */
static const char *hash_of(config *config, const struct config_hook *hook, const json_t *handler,
                           json_int_t timeout_s)
{
    g_autoptr(json_t) identity = json_pack(
        "{ss ss* s[{ss ss sI sb sO* sO*}]}", "event_name", EVENTS[hook->event].label, "matcher",
        hook->matcher, "hooks", "type", "command", "command", hook->command, "timeout", timeout_s,
        "async", false, "statusMessage", json_object_get(handler, "statusMessage"),
        "additionalContextLimit", json_object_get(handler, "additionalContextLimit"));
    g_autofree char *text = json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *hash = g_strconcat("sha256:", digest, NULL);
    return store_string(config, hash);
}

static bool is_managed(enum layer_kind kind)
{
    return kind == LAYER_SYSTEM || kind == LAYER_MANAGED;
}

static void settle_trust(config *config, const struct source *source, struct config_hook *hook)
{
    const json_t *state = json_object_get(source->states, hook->key);
    const char *trusted_hash = json_get_string(state, "trusted_hash");
    if (is_managed(source->kind))
        hook->trust = HOOK_MANAGED;
    else if (trusted_hash)
        hook->trust = g_str_equal(trusted_hash, hook->hash) ? HOOK_TRUSTED : HOOK_MODIFIED;
    hook->enabled =
        hook->trust == HOOK_MANAGED || !json_is_false(json_object_get(state, "enabled"));
    hook->runs = hook->enabled && (hook->trust >= HOOK_TRUSTED || source->bypass_trust);
    if (hook->enabled && !hook->runs)
        store_warn(config, hook->origin,
                   "this %s hook %s and will not run; review it, then set trusted_hash = \"%s\" "
                   "under [hooks.state.\"%s\"] in %s/config.toml",
                   EVENTS[hook->event].table,
                   hook->trust == HOOK_MODIFIED ? "has changed since it was trusted"
                                                : "is not trusted",
                   hook->hash, hook->key, config->home)
            ->kind = WARNING_HOOK_SKIPPED;
}

/* hook holds what the handler shares with its group. */
static bool add_handler(config *config, const struct source *source, struct config_hook hook,
                        const json_t *handler, GError **error)
{
    hook.origin = store_origin_in(source->file, handler, "type");
    hook.command = store_string(config, json_get_string(handler, "command"));
    const char *type = json_get_string(handler, "type");
    if (!g_strv_contains(KEYS("command", "prompt", "agent", "mcp_tool"), type))
        return store_fail(hook.origin, error, "unknown hook type '%s'; use \"command\"", type);
    if (!g_str_equal(type, "command") || json_is_true(json_object_get(handler, "async"))) {
        store_warn(
            config, hook.origin,
            "this hook will not run: only a \"command\" that is not async can give a verdict")
            ->kind = WARNING_HOOK_SKIPPED;
        return true;
    }
    if (!hook.command || !hook.command[strspn(hook.command, " \t\r\n")])
        return store_fail(hook.origin, error, "the hook has no 'command'; give one or remove it");

    const json_t *timeout = json_object_get(handler, "timeout");
    json_int_t timeout_s = timeout ? MAX(json_integer_value(timeout), 1) : DEFAULT_TIMEOUT_S;
    hook.timeout_s = MIN(timeout_s, MAX_TIMEOUT_S);
    hook.hash = hash_of(config, &hook, handler, timeout_s);
    settle_trust(config, source, &hook);
    g_array_append_val(config->hooks, hook);
    return true;
}

static bool add_event(config *config, const struct source *source, enum hook_event event,
                      GError **error)
{
    const char *path =
        source->kind == LAYER_SESSION ? "/<session-flags>/config.toml" : source->file->path;
    const json_t *groups = store_lookup(source->file->root, KEYS("hooks", EVENTS[event].table));
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        if (!check_matcher(source->file, group, error))
            return false;
        const json_t *handlers = json_object_get(group, "hooks");
        for (size_t j = 0; j < json_array_size(handlers); j++) {
            g_autofree char *key =
                g_strdup_printf("%s:%s:%zu:%zu", path, EVENTS[event].label, i, j);
            struct config_hook hook = {
                .event = event,
                .matcher = store_string(config, json_get_string(group, "matcher")),
                .key = store_string(config, key),
                .source = SOURCE_NAMES[source->kind],
            };
            if (!add_handler(config, source, hook, json_array_get(handlers, j), error))
                return false;
        }
    }
    return true;
}

/* Why none of a file's hooks runs, or NULL. */
static const char *why_excluded(const config *config, const struct source *source)
{
    if (!config->features.hooks)
        return "[features] hooks is off";
    if (!is_managed(source->kind) &&
        json_is_true(requirements_lookup(config, KEYS("allow_managed_hooks_only"))))
        return "the requirements allow only managed hooks";
    return NULL;
}

static bool add_source(config *config, const struct source *source, GError **error)
{
    json_t *table = json_object_get(source->file->root, "hooks");
    const char *name;
    json_t *groups;
    json_object_foreach (table, name, groups) {
        if (json_array_size(groups) == 0)
            continue;
        size_t event = 0;
        while (event < G_N_ELEMENTS(EVENTS) && !g_str_equal(name, EVENTS[event].table))
            event++;
        const char *excluded = why_excluded(config, source);
        if (excluded || event == G_N_ELEMENTS(EVENTS))
            store_warn(config, store_origin_in(source->file, table, name),
                       "the %s hooks will not run: %s", name,
                       excluded ? excluded
                                : "permatrix runs only PreToolUse and PermissionRequest hooks")
                ->kind = excluded ? WARNING_HOOK_SKIPPED : WARNING_ENGINE_LIMIT;
        else if (!add_event(config, source, event, error))
            return false;
    }
    return true;
}

static bool add_hooks_file(config *config, struct source source, const char *folder, GError **error)
{
    const char *path = store_path(config, "hooks.json", folder);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) text = file_read_bounded(path, TOML_MAX_BYTES, &failure);
    if (!text)
        return layers_is_absent(path, failure) || error_set(error, "%s", failure->message);
    size_t start = file_skip_bom(text->str) - text->str;
    json_error_t fault;
    g_autoptr(json_t) root =
        json_loadb(text->str + start, text->len - start, JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(root))
        return error_set(error, "%s:%d: not a JSON object: %s", path, MAX(fault.line, 1),
                         root ? "found a list" : fault.text);
    toml_file *file = layers_wrap(path, root);
    g_ptr_array_add(config->store->hook_files, file);
    source.file = file;
    return schema_check(config, file, SCHEMA_HOOKS_FILE, error) &&
           add_source(config, &source, error);
}

bool config_hooks_load(config *config, const struct config_request *request, GError **error)
{
    /* Only the user vouches for a hook. A project could otherwise trust its own. */
    g_autoptr(json_t) states = json_object();
    for (size_t i = 0; i < config->store->layers->len; i++) {
        const struct layer *layer = store_layer(config, i);
        if (layer->kind == LAYER_USER || layer->kind == LAYER_SESSION)
            json_merge(states, store_lookup(layer->file->root, KEYS("hooks", "state")));
    }
    struct source source = { config->store->requirements.file, LAYER_SYSTEM, states,
                             request->bypass_hook_trust };
    if (!add_source(config, &source, error))
        return false;
    for (size_t i = 0; i < config->store->layers->len; i++) {
        const struct layer *layer = store_layer(config, i);
        source.file = layer->file;
        source.kind = layer->kind;
        if ((layer->folder && !add_hooks_file(config, source, layer->folder, error)) ||
            !add_source(config, &source, error))
            return false;
    }
    return true;
}
