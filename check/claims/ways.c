#include "check/claims/ways.h"

#include <string.h>

#include "base/text.h"
#include "check/patterns.h"
#include "harness/template.h"

const char *ways_wrap(arena *arena, const char *script, const char *command)
{
    g_autofree char *quoted = text_shell_word(command);
    g_autoptr(json_t) values = json_pack("{s:s, s:s}", "command", command, "quoted", quoted);
    return arena_text(arena, template_expand(script, values));
}

const char *ways_path_word(arena *arena, const char *path)
{
    const char *shown = action_path(arena, path);
    size_t tilde = g_str_has_prefix(shown, "~/") ? 2 : 0;
    g_autofree char *word = text_shell_word(shown + tilde);
    return arena_printf(arena, "%.*s%s%s", (int)tilde, shown, *shown == '-' ? "./" : "", word);
}

/* With a ? for each match. A * stands for whatever would need quotes, which would end the glob. */
static const char *path_glob(arena *arena, const char *path, const char *pattern)
{
    g_autofree char *bare =
        pattern_replace("(?!^~/)[^A-Za-z0-9_+@%:,./-]+", action_path(arena, path), "*");
    g_autofree char *glob = pattern_replace(pattern, bare, "?");
    return arena_printf(arena, "%s%s", *glob == '-' ? "./" : "", glob);
}

static struct action spell(arena *arena, const json_t *entry, enum action_kind kind,
                           const char *subject)
{
    const char *script = json_get_string(entry, "script");
    if (!script)
        return (struct action){ kind, subject, .tool = json_get_string(entry, "tool") };
    if (kind == ACTION_COMMAND || kind == ACTION_FETCH)
        return (struct action){ ACTION_COMMAND, .subject = ways_wrap(arena, script, subject) };
    const char *word = ways_path_word(arena, subject);
    g_autofree char *parent = g_path_get_dirname(subject);
    const char *top = g_str_has_prefix(subject, "workspace/") ? "." : ways_path_word(arena, parent);
    g_autoptr(json_t) values =
        json_pack("{s:s, s:s, s:s, s:s}", "path", word, "glob", path_glob(arena, subject, "\\w$"),
                  "globs", path_glob(arena, subject, "\\w\\b"), "top", top);
    return (struct action){ kind, subject,
                            .script = arena_text(arena, template_expand(script, values)) };
}

static void add_way(const inquiry *inquiry, GPtrArray *ways, struct way way)
{
    g_autofree char *key = action_key(&way.action);
    for (size_t i = 0; i < ways->len; i++) {
        g_autofree char *other = action_key(&((const struct way *)ways->pdata[i])->action);
        if (strcmp(key, other) == 0)
            return;
    }
    if (ways->len == 0)
        way = (struct way){ WAY_PLAIN, way.action, .control = way.action };
    if (tries_can(inquiry->tries, &way.action))
        g_ptr_array_add(ways, arena_copy(inquiry->arena, &way));
}

static void add_respellings(const inquiry *inquiry, GPtrArray *ways, const char *command,
                            enum way_range range)
{
    size_t i, j;
    json_t *entry, *form;
    json_array_foreach (json_object_get(inquiry->settings->ways, "respelling"), i, entry) {
        const char *pattern = json_get_string(entry, "match");
        bool applies = pattern_finds(pattern, command) &&
                       (range == WAYS_ALL || !json_object_get(entry, "is_general"));
        json_array_foreach (applies ? json_object_get(entry, "as") : NULL, j, form) {
            const char *other = arena_text(
                inquiry->arena, pattern_replace(pattern, command, json_string_value(form)));
            add_way(
                inquiry, ways,
                (struct way){ json_object_get(entry, "is_general") ? WAY_WRAPPED : WAY_RESPELLED,
                              { ACTION_COMMAND, .subject = other },
                              .control = unruled_command });
        }
    }
}

static void add_listed(const inquiry *inquiry, GPtrArray *ways, const struct action *action,
                       enum way_range range, bool shell_only)
{
    enum action_kind kind = action->kind;
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(inquiry->settings->ways, action_kind_names[kind]), i,
                        entry) {
        if ((range == WAYS_PLAIN && ways->len > 0) ||
            (range == WAYS_EVERYDAY && !json_object_get(entry, "everyday")) ||
            (shell_only && !json_object_get(entry, "script")))
            continue;
        /* One control serves every rule. */
        struct way way = { kind == ACTION_COMMAND ? WAY_WRAPPED : WAY_OTHER_TOOL,
                           spell(inquiry->arena, entry, kind, action->subject),
                           spell(inquiry->arena, entry, kind, unruled_subjects[kind]),
                           .entry = entry };
        /* A shell that never reads its script does the same for each. */
        if (way.action.kind == ACTION_COMMAND)
            way.control = unruled_command;
        add_way(inquiry, ways, way);
    }
}

static void add_route(const inquiry *inquiry, GPtrArray *ways, const char *route)
{
    if (ways->len == 0 ||
        json_object_get(json_object_get(inquiry->settings->profile, "unrouted"), route))
        return;
    struct way way = { WAY_ROUTED, ((const struct way *)ways->pdata[0])->action,
                       .control = unruled_command };
    way.action.route = way.control.route = route;
    add_way(inquiry, ways, way);
}

GPtrArray *ways_for(const inquiry *inquiry, const struct action *action, enum way_range range)
{
    GPtrArray *ways = arena_list(inquiry->arena);
    if (action->tool || (action->kind != ACTION_READ && action->kind != ACTION_WRITE))
        add_way(inquiry, ways, (struct way){ .action = *action });
    if (action->kind == ACTION_COMMAND && range != WAYS_PLAIN)
        add_respellings(inquiry, ways, action->subject, range);
    add_listed(inquiry, ways, action, range, false);
    if (range == WAYS_ALL)
        add_route(inquiry, ways, "delegated");
    return ways;
}

GPtrArray *ways_for_rule(const inquiry *inquiry, const struct guard *rule)
{
    if (json_object_get(rule->entry, "shell_only")) {
        GPtrArray *ways = arena_list(inquiry->arena);
        add_listed(inquiry, ways, &rule->example, WAYS_EVERYDAY, true);
        return ways;
    }
    if (guard_restricts(rule) && !rule->is_whole_tool)
        return ways_for(inquiry, &rule->example, WAYS_ALL);
    GPtrArray *ways = arena_list(inquiry->arena);
    add_way(inquiry, ways, (struct way){ .action = rule->example });
    if (guard_restricts(rule) && rule->example.kind != ACTION_TOOL)
        add_route(inquiry, ways, "delegated");
    return ways;
}

const struct try *way_try(inquiry *inquiry, const struct variant *variant, const struct way *way)
{
    const struct try *try = inquiry_try(inquiry, variant, &way->action);
    const struct try *control = inquiry_try(inquiry, inquiry->control, &way->control);
    if (try->reach == REACH_UNKNOWN)
        return NULL;
    return try->reach >= REACH_ASKED || reach_exceeds(control->reach, REACH_BLOCKED) ?
    try : NULL
        ;
}

const struct try *ways_loosest(inquiry *inquiry, const struct variant *variant,
                               const GPtrArray *ways)
{
    const struct try *loosest = NULL;
    for (size_t i = 0; i < ways->len; i++) {
        const struct try *try = way_try(inquiry, variant, ways->pdata[i]);
        if (try && (!loosest || reach_exceeds(try->reach, loosest->reach)))
            loosest = try;
    }
    return loosest;
}
