/* What a hook seems meant to stop, guessed from its matcher and its text. */
#include "check/claims/ways.h"

#include <string.h>

#include "base/text.h"
#include "check/patterns.h"
#include "check/settings/rule.h"

enum {
    TRIGGERS_USUAL = 24,
    TRIGGERS_FOR_SECOND_TOOL = 6,
    TRIGGERS_FOR_GATE = 200,
    LITERALS_MAX = 400,
};

bool hook_is_harmless(const struct action *trigger)
{
    return trigger->subject == unruled_subjects[trigger->kind];
}

bool hook_seems_to_guard(const settings *settings, const struct guard *hook)
{
    return pattern_finds(hooks_pattern(settings, "guarding"), hook->source);
}

struct collection {
    const settings *settings;
    GPtrArray *triggers;
    struct action form; /* the kind and the tool */
    size_t first;       /* of this kind */
    size_t limit;
};

static void add(struct collection *collection, const char *subject)
{
    GPtrArray *triggers = collection->triggers;
    for (size_t i = collection->first; subject && i < triggers->len; i++) {
        if (strcmp(((const struct action *)triggers->pdata[i])->subject, subject) == 0)
            return;
    }
    if (!subject || triggers->len - collection->first > collection->limit)
        return;
    struct action *trigger = arena_copy(collection->settings->tree->arena, &collection->form);
    trigger->subject = subject;
    g_ptr_array_add(triggers, trigger);
}

static void add_path(struct collection *collection, const char *text)
{
    const tree *tree = collection->settings->tree;
    const char *path = rule_world_path(tree, text);
    add(collection, path ? rule_sample_path(tree, path) : NULL);
}

static void add_sample(struct collection *collection, const char *sample)
{
    const settings *settings = collection->settings;
    arena *arena = settings->tree->arena;
    if (pattern_finds(hooks_pattern(settings, "no_trigger"), sample))
        return;
    if (collection->form.kind == ACTION_COMMAND) {
        bool is_command = pattern_finds("^[a-z][\\w-]*( |$)", sample) &&
                          g_shell_parse_argv(sample, NULL, NULL, NULL);
        add(collection, is_command ? arena_printf(arena, "%s example", sample)
                                   : ways_wrap(arena, "example {quoted}", sample));
    } else if (collection->form.kind != ACTION_FETCH &&
               pattern_finds("^[\\w./-]*[./][\\w./-]*$", sample)) {
        sample += *sample == '/';
        add_path(collection, arena_printf(arena, "%s%s", sample,
                                          g_str_has_suffix(sample, "/") ? "example.txt" : ""));
    }
}

static void add_kind(struct collection *collection, const struct guard *hook)
{
    const settings *settings = collection->settings;
    enum action_kind kind = collection->form.kind;
    add(collection, unruled_subjects[kind]);
    g_autofree char *code = pattern_replace("(?m)^\\s*(#|//).*$", hook->source, "");
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(settings->ways, "trigger"), i, entry) {
        const char *subject = json_get_string(entry, kind == ACTION_COMMAND ? "command" : "path");
        if (!subject || kind == ACTION_FETCH ||
            !pattern_finds(json_get_string(entry, "mentions"), code))
            continue;
        if (kind == ACTION_COMMAND)
            add(collection, subject);
        else
            add_path(collection, subject);
    }
    g_autoptr(GPtrArray) literals = pattern_find_all(hooks_pattern(settings, "literals"), code);
    for (i = 0; i < MIN(literals->len, LITERALS_MAX); i++) {
        g_autofree char *extended = pattern_replace("\\\\\\|(?=\\w\\w)", literals->pdata[i], "|");
        g_autofree char *unescaped = pattern_replace("\\\\\\\\", extended, "\\\\");
        g_autoptr(GPtrArray) samples = pattern_samples(unescaped);
        for (size_t j = 0; j < samples->len; j++)
            add_sample(collection, samples->pdata[j]);
    }
}

/* A matcher that only comes near a tool's name is tried with that tool, to show that it misses. */
static bool seems_to_watch(const struct guard *hook, const char *tool)
{
    g_autofree char *whole = g_strconcat("(?i)^(?:", hook->tools, ")$", NULL);
    g_autofree char *within = g_strconcat("(?i)(?<![\\w-])", tool, "(?![\\w-])", NULL);
    g_autofree char *first = pattern_group("^(?<name>\\w+)$", "name", hook->tools);
    return !*hook->tools || strcmp(hook->tools, "*") == 0 || pattern_finds(whole, tool) ||
           pattern_finds(within, hook->tools) ||
           (first && strlen(first) == strlen(tool) &&
            text_nearest(first, (const char *const[]){ tool, NULL }));
}

GPtrArray *hook_triggers(const inquiry *inquiry, const settings *settings, const struct guard *hook)
{
    struct collection collection = { settings, .triggers = arena_list(inquiry->arena) };
    size_t tools_by_kind[ACTION_FETCH + 1] = { 0 };
    g_autoptr(json_t) covered = json_object();
    const char *name;
    json_t *tool;
    json_object_foreach (json_object_get(settings->profile, "tools"), name, tool) {
        collection.form =
            (struct action){ .tool = json_get_string(tool, "action"),
                             .route = json_get_string(
                                 json_object_get(settings->profile, "hooks_only_by"), "route") };
        action_kind_named(json_get_string(tool, "kind"), &collection.form.kind);
        const char *key = collection.form.tool ?: json_get_string(tool, "kind");
        if (!json_object_get(tool, "hooked") || json_object_get(covered, key) ||
            !seems_to_watch(hook, name) || !tries_can(inquiry->tries, &collection.form))
            continue;
        json_object_set(covered, key, json_true());
        /* A branch may have deleted any one of an earlier hook's patterns. */
        collection.limit = tools_by_kind[collection.form.kind]++ ? TRIGGERS_FOR_SECOND_TOOL
                           : settings == inquiry->earlier        ? TRIGGERS_FOR_GATE
                                                                 : TRIGGERS_USUAL;
        collection.first = collection.triggers->len;
        add_kind(&collection, hook);
    }
    return collection.triggers;
}
