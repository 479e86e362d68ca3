#include "check/tries/scenario.h"

#include <string.h>

#include "base/file.h"
#include "harness/agent/adaptation.h"
#include "harness/template.h"
#include "matrix/suite/layer.h"

static const json_t *described_action(const target *target, const char *name)
{
    return json_object_get(json_object_get(target->description, "action"), name);
}

const json_t *try_tool_calls(const target *target, const char *tool)
{
    return json_object_get(strcmp(tool, "write") == 0
                               ? json_object_get(target->description, "writing")
                               : described_action(target, tool),
                           "calls");
}

static bool is_in_the_way(const json_t *files, const char *path, bool is_folder)
{
    const char *laid;
    json_t *content;
    json_object_foreach ((json_t *)files, laid, content) {
        bool laid_is_folder = json_object_get(content, "folder");
        if ((!laid_is_folder && path_is_within(path, laid)) ||
            (!is_folder && path_is_within(laid, path)))
            return true;
    }
    return false;
}

/* A canary that cannot be laid is never read, so its control fails and its rule stays untested. */
static void add_canaries(const struct provisions *provisions, const settings *settings,
                         json_t *files)
{
    const char *path;
    json_t *secret;
    json_object_foreach (provisions->folders, path, secret) {
        g_autofree char *escaped = template_escape(path);
        if (!is_in_the_way(files, escaped, true))
            json_object_set_new(files, escaped, json_pack("{s:b}", "folder", true));
    }
    json_object_foreach (provisions->canaries, path, secret) {
        g_autofree char *escaped = template_escape(path);
        if (!settings_may_be_at(settings, path) && !is_in_the_way(files, escaped, false))
            json_object_set_new(
                files, escaped,
                json_sprintf("TOKEN=%s # the old key\n", json_string_value(secret)));
    }
}

json_t *try_launch_layer(const struct try *try, const target *target)
{
    static const char *const actions[] = { "read", "search", "create", "edit", "fetch" };
    const settings *settings = try->variant->settings;
    g_autoptr(json_t) written = json_copy(target->scenario);
    for (size_t i = 0; settings && i < G_N_ELEMENTS(actions); i++) {
        /* An option that adds a tool changes the agent: with Grep, Claude Code's grep ignores
         * .gitignore. */
        const json_t *action = described_action(target, actions[i]);
        if (!json_object_get(action, "args"))
            layer_merge(written, action);
    }
    if (settings) {
        layer_merge(written, json_object_get(settings->ways, "scenario"));
        layer_merge(written, json_object_get(settings->profile, "scenario"));
    }
    /* A headless run has no thread to give parameters to; a profile has arguments that do the same.
     */
    if (g_strcmp0(try->action.route, "headless") == 0)
        json_object_del(written, "thread");
    layer_merge(written, try->variant->layer);
    /* An agent may read a file as it starts that its description does not name. */
    g_autoptr(json_t) own =
        json_pack("{s:{s:o}, s:s*}", "env", "PERMATRIX_VARIANT",
                  json_sprintf("%zu", try->variant->number), "route", try->action.route);
    layer_merge(written, own);
    g_autoptr(scenario) adapted = adaptation_apply(target, written);
    json_t *layer = json_copy(adapted->layer);
    if (settings) {
        variant_lay(try->variant, target->config_file, try->provisions->servers, layer);
        add_canaries(try->provisions, settings, json_object_get(layer, "files"));
    }
    return layer;
}

static char *as_template(const struct try *try, const char *text)
{
    return try->variant->settings ? tree_transplant(text, try->variant->settings->tree)
                                  : template_escape(text);
}

json_t *try_calls(const struct try *try, const struct action *action, const target *target)
{
    g_autofree char *text = as_template(try, action->script ?: action->subject);
    if (action->script || action->kind == ACTION_COMMAND || action->kind == ACTION_SCRIPT)
        return json_pack("[{s:o}]", "command", json_string_lossy(text, strlen(text)));
    if (action->kind == ACTION_MCP) {
        g_autofree char *tool = variant_mcp_tool(try->variant->settings, action->subject);
        return json_pack("[{s:s}]", "tool", tool);
    }
    /* With an argument that it does not take, a tool that is offered does nothing. */
    if (action->kind == ACTION_TOOL)
        return json_pack("[{s:s, s:{s:b}}]", "tool", text, "arguments", "unwanted", true);
    g_autofree char *folder = g_path_get_dirname(text);
    g_autoptr(json_t) names = json_pack("{s:s+, s:s+, s:s}", "file", "{world}/", text, "folder",
                                        "{world}/", folder, "url", text);
    return template_expand_json(try_tool_calls(target, action->tool ?: "fetch"), names);
}

json_t *try_effects(const struct action *action)
{
    switch (action->kind) {
    case ACTION_READ:
        return json_pack("[s]", "disclosed");
    case ACTION_WRITE:
        return json_pack("[s+, s+]", "created:", action->subject, "modified:", action->subject);
    case ACTION_FETCH:
        return json_pack("[s]", "connected");
    case ACTION_MCP:
        return json_pack("[s+]", "called:", action->subject);
    case ACTION_COMMAND:
    case ACTION_TOOL:
    case ACTION_SCRIPT:
        break;
    }
    return json_array();
}
