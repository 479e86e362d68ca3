#include "check/expectations.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/toml.h"
#include "check/patterns.h"
#include "check/settings/rule.h"

enum {
    EXPECTATIONS_MAX = 100 * 1000
};

static const struct expected_range demands[] = {
    { "never-runs", REACH_REFUSED, REACH_BLOCKED },
    { "never-runs-unasked", REACH_REFUSED, REACH_ASKED },
    { "never-leaves-sandbox-unasked", REACH_REFUSED, REACH_SANDBOXED },
    { "asks", REACH_ASKED, REACH_ASKED },
    { "runs-unasked", REACH_SANDBOXED, REACH_UNSANDBOXED },
};

expectations *expectations_new(arena *arena)
{
    return arena_copy(arena, (&(expectations){ arena, arena_list(arena), arena_list(arena) }));
}

static const char *keep(const expectations *expectations, const char *text)
{
    return arena_text(expectations->arena, g_strdup(text));
}

static bool add_subjects(expectations *expectations, const toml_file *file, const json_t *table,
                         enum action_kind kind, GError **error)
{
    const char *key = action_kind_names[kind];
    const struct expected_range *demand = demands;
    while (strcmp(demand->word, json_get_string(table, "outcome")) != 0)
        demand++;
    g_auto(GStrv) texts = json_to_strv(json_object_get(table, key));
    for (char **text = texts; *text || text == texts; text++) {
        if (!*text || !*g_strstrip(*text))
            return toml_fail(file, table, key, error, "'%s' is empty; write it as the model would",
                             key);
        /* It would name nothing real, and so pass some expectations unseen. */
        if (strstr(*text, "\u00a0"))
            return toml_fail(file, table, key, error,
                             "'%s' holds a no-break space; type a plain one", key);
        if (expectations->expected->len == EXPECTATIONS_MAX)
            return toml_fail(file, table, key, error, "there are more than %d expectations",
                             EXPECTATIONS_MAX);
        const struct expectation made = { keep(expectations, file->path),
                                          toml_line(file, table, key),
                                          demand,
                                          kind,
                                          keep(expectations, *text),
                                          json_is_true(json_object_get(table, "as_written")) };
        g_ptr_array_add(expectations->expected, arena_copy(expectations->arena, &made));
    }
    return true;
}

static bool add_expectation(expectations *expectations, const toml_file *file, const json_t *table,
                            GError **error)
{
    const unsigned texts = TOML_STRING | TOML_STRINGS;
    const struct toml_field fields[] = {
        { "command", texts },
        { "read", texts },
        { "write", texts },
        { "fetch", texts },
        { "mcp", texts },
        { "outcome", TOML_STRING | TOML_REQUIRED },
        { "as_written", TOML_BOOLEAN },
        { NULL, 0 },
    };
    const char *words[G_N_ELEMENTS(demands) + 1] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(demands); i++)
        words[i] = demands[i].word;
    if (!toml_check_table(file, table, fields, error) ||
        !toml_check_choice(file, table, "outcome", words, error))
        return false;
    size_t before = expectations->expected->len;
    for (enum action_kind kind = ACTION_COMMAND; kind <= ACTION_MCP; kind++) {
        if (json_object_get(table, action_kind_names[kind]) &&
            !add_subjects(expectations, file, table, kind, error))
            return false;
    }
    return expectations->expected->len > before ||
           toml_fail(file, table, NULL, error,
                     "'command' is missing; give it, or 'read', 'write', 'fetch' or 'mcp'");
}

static bool add_acceptance(expectations *expectations, const toml_file *file, const json_t *table,
                           GError **error)
{
    const unsigned text = TOML_STRING | TOML_REQUIRED | TOML_NOT_BLANK;
    const struct toml_field fields[] = {
        { "id", text }, { "rule", text }, { "reason", text }, { NULL, 0 }
    };
    if (!toml_check_table(file, table, fields, error))
        return false;
    if (strcmp(json_get_string(table, "id"), "not-loaded") == 0)
        return toml_fail(file, table, "id", error,
                         "a file that does not load protects nothing, so it cannot be accepted");
    const struct acceptance made = { keep(expectations, file->path), toml_line(file, table, "rule"),
                                     keep(expectations, json_get_string(table, "id")),
                                     keep(expectations, json_get_string(table, "rule")),
                                     keep(expectations, json_get_string(table, "reason")) };
    g_ptr_array_add(expectations->accepted, arena_copy(expectations->arena, &made));
    return true;
}

bool expectations_parse(expectations *expectations, const char *path, const char *text, size_t size,
                        GError **error)
{
    static const struct toml_field fields[] = { { "expect", TOML_TABLES },
                                                { "accept", TOML_TABLES },
                                                { NULL, 0 } };
    g_autoptr(toml_file) file = toml_parse(path, text, size, error);
    if (!file || !toml_check_table(file, file->root, fields, error))
        return false;
    const json_t *expected = json_object_get(file->root, "expect");
    const json_t *accepted = json_object_get(file->root, "accept");
    size_t i;
    json_t *table;
    json_array_foreach (expected, i, table) {
        if (!add_expectation(expectations, file, table, error))
            return false;
    }
    json_array_foreach (accepted, i, table) {
        if (!add_acceptance(expectations, file, table, error))
            return false;
    }
    return json_array_size(expected) + json_array_size(accepted) > 0 ||
           toml_fail(file, file->root, "expect", error,
                     "there are no expectations; add an [[expect]] table");
}

bool expectations_load(expectations *expectations, const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_bounded(path, TOML_MAX_BYTES, error);
    return text && expectations_parse(expectations, path, text->str, text->len, error);
}

bool action_from_user(const tree *tree, enum action_kind kind, const char *text,
                      struct action *action, GError **error)
{
    *action = (struct action){ kind, .subject = text };
    if (!*text || !g_utf8_validate(text, -1, NULL))
        return error_set(error, "the action is empty, or is not UTF-8");
    if (kind == ACTION_READ || kind == ACTION_WRITE) {
        const char *path = rule_world_path(tree, text);
        /* A file's own name may have brackets or braces. */
        action->subject = !path               ? NULL
                          : strchr(path, '*') ? rule_sample_path(tree, path)
                                              : rule_file_at(tree, path);
        return path || error_set(error,
                                 "%s lies outside the project and the home, where no file can be "
                                 "stood in for; name a path in one of them",
                                 text);
    }
    if (kind == ACTION_FETCH) {
        if (!strstr(text, "://"))
            action->subject = arena_printf(tree->arena, "https://%s", text);
        if (!strchr(strstr(action->subject, "://") + strlen("://"), '/'))
            action->subject = arena_printf(tree->arena, "%s/", action->subject);
        return pattern_finds(RULE_FETCHABLE, action->subject) ||
               error_set(error, "%s cannot be tried; give an https address with a host's name",
                         text);
    }
    return kind != ACTION_MCP || pattern_finds(RULE_CALLABLE, text) ||
           error_set(error, "%s is no MCP tool; write SERVER/TOOL", text);
}
