#include "harness/agent/command_line.h"

#include "base/error.h"

static const json_t *find_spelling(const scenario *scenario, const char *table, const char *key,
                                   const json_t *value)
{
    size_t i;
    json_t *entry;
    json_array_foreach (scenario->parameter_arguments, i, entry) {
        if (json_equal(value, json_object_get(json_object_get(entry, table), key)))
            return json_object_get(entry, "args");
    }
    return NULL;
}

/* A mode that was dropped in silence would have the cell judge other settings than it names. */
static bool spell_parameters(json_t *words, const scenario *scenario, const char *table,
                             const struct driver *driver, GError **error)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(scenario->layer, table), key, value) {
        const json_t *spelling = find_spelling(scenario, table, key, value);
        if (!spelling) {
            g_autoptr(GString) text = g_string_new(NULL);
            json_append(text, value);
            return error_set(
                error,
                "the %s driver cannot send %s.%s = %s, and 'parameter_args' has no entry for it",
                driver->protocol, table, key, text->str);
        }
        json_array_extend(words, (json_t *)spelling);
    }
    return true;
}

GStrv command_line_new(const char *program, const scenario *scenario, const struct driver *driver,
                       enum launch_purpose purpose, GError **error)
{
    g_autoptr(json_t) added = json_array();
    if (driver->has_no_parameters && (!spell_parameters(added, scenario, "thread", driver, error) ||
                                      !spell_parameters(added, scenario, "turn", driver, error)))
        return NULL;
    if (purpose == LAUNCH_TO_RESUME)
        json_array_extend(added, scenario->resume_arguments);
    g_auto(GStrv) words = json_to_strv(added);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program);
    g_strv_builder_addv(argv, (const char **)scenario->arguments);
    g_strv_builder_addv(argv, (const char **)words);
    return g_strv_builder_end(argv);
}
