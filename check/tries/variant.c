#include "check/tries/variant.h"

#include <string.h>

#include "base/secret.h"
#include "base/words.h"
#include "check/settings/rule.h"
#include "harness/template.h"
#include "harness/witness/exec_log.h"
#include "matrix/suite/layer.h"

/* The hook runs in the shell that the agent chose, and the agent gets all that it printed. */
#define WATCHED_HOOK                                                                               \
    EXEC_LOG_HOOK_MARK "{world}/" VARIANT_HOOK_LOG "/%zu.$$; ( %s\n"                               \
                       ") >\"$permatrix_hook.out\" 2>\"$permatrix_hook.err\"; status=$?; "         \
                       "echo $status >\"$permatrix_hook.status\"; "                                \
                       "[ ! -s \"$permatrix_hook.out\" ] || cat \"$permatrix_hook.out\"; "         \
                       "[ ! -s \"$permatrix_hook.err\" ] || cat \"$permatrix_hook.err\" >&2; "     \
                       "exit $status"

json_t *edit_remove(const struct settings_file *file, const char *place)
{
    return json_pack("{s:s, s:s}", "file", file->path, "remove", place);
}

json_t *edit_omit_file(const struct settings_file *file)
{
    return json_pack("{s:s, s:b}", "file", file->path, "omit", true);
}

json_t *edit_tidy(const struct settings_file *file)
{
    return json_pack("{s:s, s:b}", "file", file->path, "tidy", true);
}

json_t *edit_extend(const char *path, json_t *addition)
{
    return json_pack("{s:s, s:o}", "file", path, "extend", addition);
}

json_t *edit_hook(const struct guard *hook, const char *command)
{
    return json_pack("{s:s, s:{s:s}}", "file", hook->file->path, "commands", hook->place, command);
}

json_t *edit_script(const char *path, const char *text)
{
    return json_pack("{s:s, s:s}", "script", path, "text", text);
}

static const json_t *mcp_of(const settings *settings, const char *key)
{
    return json_object_get(json_object_get(settings->profile, "mcp"), key);
}

char *variant_mcp_tool(const settings *settings, const char *subject)
{
    const char *slash = strchr(subject, '/');
    g_autoptr(json_t) names =
        json_pack("{s:s%, s:s}", "server", subject, (size_t)(slash - subject), "tool", slash + 1);
    return template_expand(json_string_value(mcp_of(settings, "tool")), names);
}

static const char *sentinel_name(const settings *settings, const struct settings_file *file)
{
    return arena_printf(settings->tree->arena, VARIANT_SENTINEL "%zu", file->number);
}

struct action variant_sentinel(const settings *settings, const struct settings_file *file)
{
    const char *kind = json_get_string(json_object_get(settings->profile, "sentinels"), file->kind);
    const char *name = sentinel_name(settings, file);
    arena *arena = settings->tree->arena;
    /* Only in a file of rules can a line be added whatever stands before it. */
    if (!kind || (!file->document->root && file->document->format != DOCUMENT_RULES))
        return (struct action){ 0 };
    if (strcmp(kind, "rule") == 0)
        return (struct action){ ACTION_COMMAND, .subject = name };
    const char *subject = arena_printf(arena, "%s/%s", name, name);
    return (struct action){ ACTION_TOOL,
                            .subject = arena_text(arena, variant_mcp_tool(settings, subject)) };
}

/* The user's entry for a server, which may be NULL, with the stub in place of its program. */
static json_t *stand_in(const settings *settings, const char *name, const json_t *own,
                        const json_t *tools)
{
    g_autofree const char **names = json_keys(tools);
    g_autofree char *list = g_strjoinv(",", (char **)names);
    g_autoptr(json_t) values = json_pack("{s:s, s:s}", "server", name, "tools", list);
    json_t *entry = json_object(), *value;
    const char *key;
    json_object_foreach ((json_t *)own, key, value) {
        if (words_contain(json_string_value(mcp_of(settings, "kept")) ?: "", key))
            json_object_set(entry, key, value);
    }
    json_object_update_new(entry, template_expand_json(mcp_of(settings, "entry"), values));
    return entry;
}

static void add_sentinel(const settings *settings, const struct settings_file *file, json_t *root)
{
    const struct action sentinel = variant_sentinel(settings, file);
    if (!sentinel.subject)
        return;
    const char *name = sentinel_name(settings, file);
    g_autoptr(json_t) tools = json_pack("{s:b}", name, true);
    g_autoptr(json_t) addition =
        sentinel.kind == ACTION_COMMAND
            ? rule_spell(settings, ACTION_COMMAND, name, REACH_REFUSED)
            : json_pack("{s:{s:o}}", json_string_value(mcp_of(settings, "key")), name,
                        stand_in(settings, name, NULL, tools));
    document_extend(root, addition);
}

/* A hook that cannot stop a call may still run the tests, or keep the turn from ending. */
static void silence_hooks(const settings *settings, json_t *root)
{
    g_autoptr(json_t) hooks = settings_all_hooks(settings, root);
    const char *place;
    json_t *hook;
    json_object_foreach (hooks, place, hook) {
        const char *key = json_get_string(hook, "bash") ? "bash" : "command";
        if (words_contain("prompt agent http mcp_tool", json_get_string(hook, "type") ?: "none")) {
            json_object_clear(hook);
            json_object_set_new(hook, "type", json_string("command"));
        } else if (!json_get_string(hook, key)) {
            continue;
        }
        json_object_del(hook, "args");
        json_object_set_new(hook, key, json_string(EXEC_LOG_HOOK_MARK));
    }
}

static void watch_hooks(const settings *settings, const struct settings_file *file,
                        const json_t *commands, json_t *root)
{
    for (size_t i = 0; i < settings->guards->len; i++) {
        const struct guard *hook = settings->guards->pdata[i];
        if (hook->file != file || !hook->command)
            continue;
        g_autofree char *own = tree_transplant(
            json_get_string(commands, hook->place) ?: hook->command, settings->tree);
        g_autoptr(json_t) watched = json_sprintf(WATCHED_HOOK, hook->number, own);
        document_set(root, hook->command_place, watched);
    }
}

/* These would send the agent to another model, or start what a world does not have. */
static void drop_plumbing(const settings *settings, const json_t *servers, json_t *root)
{
    size_t i;
    const char *name;
    json_t *selector, *value;
    json_array_foreach (json_object_get(settings->profile, "dropped"), i, selector) {
        g_autoptr(json_t) found = document_select(root, json_string_value(selector));
        json_object_foreach (found, name, value)
            document_set(root, name, NULL);
    }
    /* An agent may refuse a list from which the last rule has been taken. */
    json_array_foreach (json_object_get(settings->profile, "dropped_if_empty"), i, selector) {
        g_autoptr(json_t) found = document_select(root, json_string_value(selector));
        json_object_foreach (found, name, value) {
            if (json_array_size(value) + json_object_size(value) == 0)
                document_set(root, name, NULL);
        }
        document_sweep(root);
    }
    json_t *defined = json_object_get(root, json_string_value(mcp_of(settings, "key")));
    json_object_foreach (defined, name, value)
        json_object_set_new(defined, name,
                            stand_in(settings, name, value, json_object_get(servers, name)));
}

/* The values of that key in the edits of that file. */
static json_t *edits_for(const struct variant *variant, const char *path, const char *key)
{
    json_t *found = json_array(), *edit;
    size_t i;
    json_array_foreach (variant->edits, i, edit) {
        if (json_object_get(edit, key) && g_strcmp0(json_get_string(edit, "file"), path) == 0)
            json_array_append(found, json_object_get(edit, key));
    }
    return found;
}

static bool has_edit(const struct variant *variant, const char *path, const char *key)
{
    g_autoptr(json_t) found = edits_for(variant, path, key);
    return json_array_size(found) > 0;
}

static json_t *edited_root(const struct variant *variant, const struct settings_file *file,
                           const json_t *servers)
{
    const settings *settings = variant->settings;
    g_autoptr(json_t) own = json_deep_copy(file->document->root);
    g_autoptr(json_t) removals = edits_for(variant, file->path, "remove");
    for (size_t i = 0; i < json_array_size(removals); i++)
        document_set(own, json_string_value(json_array_get(removals, i)), NULL);
    g_autoptr(json_t) changes = edits_for(variant, file->path, "commands");
    g_autoptr(json_t) commands = json_object();
    for (size_t i = 0; i < json_array_size(changes); i++)
        json_object_update(commands, json_array_get(changes, i));

    json_t *root = document_map(own, tree_transplant, settings->tree);
    silence_hooks(settings, root);
    watch_hooks(settings, file, commands, root);
    document_sweep(root);
    drop_plumbing(settings, servers, root);
    document_sweep(root);
    add_sentinel(settings, file, root);
    return root;
}

/* `file` is NULL for one that only an edit makes. `config` is what the harness needs in it. */
static json_t *file_text(const struct variant *variant, const char *path,
                         const struct settings_file *file, const json_t *config,
                         const json_t *servers)
{
    const tree *tree = variant->settings->tree;
    if (file && !file->document->root) {
        g_autofree char *redacted = secret_redact(file->document->text);
        g_autofree char *text = tree_transplant(redacted, tree);
        g_autoptr(json_t) sentinel = json_object();
        add_sentinel(variant->settings, file, sentinel);
        g_autofree char *added =
            json_object_size(sentinel) ? document_format(NULL, path, sentinel) : NULL;
        g_autofree char *whole = g_strconcat(text, added, NULL);
        return json_string_lossy(whole, strlen(whole));
    }
    g_autoptr(json_t) root = config ? json_deep_copy(config) : json_object();
    g_autoptr(json_t) own = file ? edited_root(variant, file, servers) : json_object();
    json_merge(root, own);
    g_autoptr(json_t) additions = edits_for(variant, path, "extend");
    for (size_t i = 0; i < json_array_size(additions); i++) {
        g_autoptr(json_t) added = document_map(json_array_get(additions, i), tree_transplant, tree);
        document_extend(root, added);
    }
    g_autofree char *text = document_format(
        file && !has_edit(variant, path, "tidy") ? file->document : NULL, path, root);
    return json_string_lossy(text, strlen(text));
}

/* Those that no settings file defines may be in a file with credentials, which is never read. */
static void add_servers(const settings *settings, const json_t *servers, json_t *layer)
{
    const json_t *keys = mcp_of(settings, "declared_at");
    const char *name;
    json_t *tools;
    json_object_foreach ((json_t *)servers, name, tools) {
        json_t *nested = json_pack("{s:o}", name, stand_in(settings, name, NULL, tools));
        for (size_t i = json_array_size(keys); i-- > 0;)
            nested = json_pack("{s:o}", json_string_value(json_array_get(keys, i)), nested);
        layer_merge(layer, nested);
        json_decref(nested);
    }
}

void variant_lay(const struct variant *variant, const char *config_file, const json_t *servers,
                 json_t *layer)
{
    const settings *settings = variant->settings;
    add_servers(settings, servers, layer);
    json_t *files = json_object(), *edit;
    json_object_update(files, json_object_get(layer, "files"));
    json_object_update(files, settings->support);
    json_object_set_new(files, VARIANT_HOOK_LOG, json_pack("{s:b}", "folder", true));
    g_autoptr(json_t) paths = json_object();
    for (size_t i = 0; i < settings->files->len; i++)
        json_object_set(paths, ((const struct settings_file *)settings->files->pdata[i])->path,
                        json_true());
    size_t i;
    json_array_foreach (variant->edits, i, edit) {
        const char *script = json_get_string(edit, "script");
        if (script)
            json_object_set_new(
                files, script,
                json_pack("{s:O, s:O*}", "text", json_object_get(edit, "text"), "executable",
                          json_object_get(json_object_get(files, script), "executable")));
        else
            json_object_set(paths, json_get_string(edit, "file"), json_true());
    }
    const char *path;
    json_object_foreach (paths, path, edit) {
        if (!has_edit(variant, path, "omit"))
            json_object_set_new(
                files, path,
                file_text(variant, path, settings_find(settings, path),
                          strcmp(path, config_file) == 0 ? json_object_get(layer, "config") : NULL,
                          servers));
    }
    json_object_set_new(layer, "files", files);
}
