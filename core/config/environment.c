/* [shell_environment_policy]: which variables a command gets. */
#include <string.h>

#include "core/config/store.h"

static const char *const CORE_NAMES[] = { "PATH", "SHELL",  "TMPDIR",   "TEMP",    "TMP",  "HOME",
                                          "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "USER", NULL };

static const char *const SECRET_PATTERNS[] = { "*KEY*",        "*SECRET*", "*TOKEN*",
                                               "*PASSWORD*",   "*PASSWD*", "*PASSPHRASE*",
                                               "*CREDENTIAL*", NULL };

/* These hold the names of settings, and git refuses to run if one of them is missing. */
#define GIT_SETTING_PREFIX "GIT_CONFIG_KEY_"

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

/* Whether some provider sends this variable to its server, as the key or in a header. */
static bool is_for_provider(const config *config, const char *name)
{
    const char *id, *header;
    json_t *provider, *variable;
    json_object_foreach (json_object_get(config->store->merged, "model_providers"), id, provider) {
        if (g_strcmp0(json_get_string(provider, "env_key"), name) == 0)
            return true;
        json_object_foreach (json_object_get(provider, "env_http_headers"), header, variable) {
            if (g_strcmp0(json_string_value(variable), name) == 0)
                return true;
        }
    }
    return false;
}

GStrv config_environment(const config *config, const char *const *inherited)
{
    const json_t *policy = json_object_get(config->store->merged, "shell_environment_policy");
    const char *inherit = json_get_string(policy, "inherit");
    json_t *set = json_object_get(policy, "set");
    g_autoptr(GPtrArray) included = patterns_for(policy, "include_only", "include");
    g_autoptr(GPtrArray) excluded = patterns_for(policy, "exclude", "exclude");
    g_autoptr(GPtrArray) secrets =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free);
    if (!json_is_true(json_object_get(policy, "ignore_default_excludes"))) {
        for (const char *const *pattern = SECRET_PATTERNS; *pattern; pattern++)
            add_pattern(secrets, *pattern);
    }

    GPtrArray *variables = g_ptr_array_new();
    for (; inherited && *inherited; inherited++) {
        g_autofree char *name = g_strndup(*inherited, strcspn(*inherited, "="));
        if (is_for_provider(config, name) ||
            (any_matches(secrets, name) && !g_str_has_prefix(name, GIT_SETTING_PREFIX)))
            continue;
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
