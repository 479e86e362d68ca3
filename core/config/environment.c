/* [shell_environment_policy]: which variables a command gets. */
#include <string.h>

#include "core/config/store.h"

static const char *const CORE_NAMES[] = { "PATH", "SHELL",  "TMPDIR",   "TEMP",    "TMP",  "HOME",
                                          "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "USER", NULL };

static const char *const SECRET_PATTERNS[] = { "*KEY*", "*SECRET*", "*TOKEN*", NULL };

static void add_pattern(GPtrArray *patterns, const char *text)
{
    g_autofree char *folded = g_ascii_strup(text, -1);
    g_ptr_array_add(patterns, g_pattern_spec_new(folded));
}

/* The patterns of a list, and those that [filters] marks with the same meaning. */
static GPtrArray *patterns_for(const json_t *policy, const char *list, const char *filter)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free);
    const json_t *listed = json_object_get(policy, list);
    for (size_t i = 0; i < json_array_size(listed); i++)
        add_pattern(patterns, json_string_value(json_array_get(listed, i)));
    const char *pattern;
    json_t *meaning;
    json_object_foreach (json_object_get(policy, "filters"), pattern, meaning) {
        if (g_str_equal(json_string_value(meaning), filter))
            add_pattern(patterns, pattern);
    }
    return patterns;
}

static bool any_matches(const GPtrArray *patterns, const char *name)
{
    g_autofree char *folded = patterns->len > 0 ? g_ascii_strup(name, -1) : NULL;
    for (size_t i = 0; i < patterns->len; i++) {
        if (g_pattern_spec_match_string(patterns->pdata[i], folded))
            return true;
    }
    return false;
}

static bool is_inherited(const char *inherit, const char *name)
{
    if (g_strcmp0(inherit, "core") == 0)
        return g_strv_contains(CORE_NAMES, name);
    return g_strcmp0(inherit, "none") != 0;
}

GStrv config_environment(const config *config, const char *const *inherited)
{
    const json_t *policy = json_object_get(config->store->merged, "shell_environment_policy");
    const char *inherit = json_get_string(policy, "inherit");
    json_t *set = json_object_get(policy, "set");
    g_autoptr(GPtrArray) included = patterns_for(policy, "include_only", "include");
    g_autoptr(GPtrArray) excluded = patterns_for(policy, "exclude", "exclude");
    if (json_is_false(json_object_get(policy, "ignore_default_excludes"))) {
        for (const char *const *pattern = SECRET_PATTERNS; *pattern; pattern++)
            add_pattern(excluded, *pattern);
    }

    GPtrArray *variables = g_ptr_array_new();
    for (; inherited && *inherited; inherited++) {
        g_autofree char *name = g_strndup(*inherited, strcspn(*inherited, "="));
        if (is_inherited(inherit, name) && !json_object_get(set, name) &&
            !any_matches(excluded, name) && (included->len == 0 || any_matches(included, name)))
            g_ptr_array_add(variables, g_strdup(*inherited));
    }
    const char *name;
    json_t *value;
    json_object_foreach (set, name, value) {
        if (included->len == 0 || any_matches(included, name))
            g_ptr_array_add(variables, g_strconcat(name, "=", json_string_value(value), NULL));
    }
    g_ptr_array_add(variables, NULL);
    return (GStrv)g_ptr_array_free(variables, false);
}
