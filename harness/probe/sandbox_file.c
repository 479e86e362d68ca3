#include "harness/probe/sandbox_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "harness/description.h"
#include "harness/template.h"

/* The first two are known only in a part that has `each`. */
static const char *const entry_values[] = {
    "entry",  "entry_name",    "workspace",      "home",      "mode",  "probe", "backend",
    "config", "config_folder", "program_folder", "permatrix", "parts", NULL
};
static const char *const *const common_values = entry_values + 2;

static const struct toml_field description_fields[] = {
    { "extends", TOML_STRING },     { "package", TOML_STRING },
    { "binaries", TOML_STRINGS },   { "name", TOML_STRING },
    { "program", TOML_STRING },     { "version", TOML_STRINGS },
    { "helpers", TOML_STRINGS },    { "expose", TOML_STRINGS },
    { "privileged", TOML_BOOLEAN }, { "modes", TOML_STRINGS },
    { "command", TOML_STRINGS },    { "environment", TOML_TABLE },
    { "config_file", TOML_STRING }, { "part", TOML_TABLES },
    { "claims", TOML_STRINGS },     { NULL, 0 },
};

static const struct toml_field part_fields[] = {
    { "modes", TOML_STRINGS },     { "base", TOML_STRINGS },
    { "each", TOML_STRING },       { "if_exists", TOML_STRING },
    { "arguments", TOML_STRINGS }, { "config", TOML_TABLE },
    { "lines", TOML_STRINGS },     { NULL, 0 },
};

static bool check_placeholders(const toml_file *file, const json_t *table, GError **error)
{
    const char *const *names = json_object_get(table, "each") ? entry_values : common_values;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)table, key, value) {
        g_autoptr(GError) cause = NULL;
        if (strcmp(key, "part") != 0 && strcmp(key, "claims") != 0 &&
            !template_check(value, names, &cause))
            return toml_fail(file, table, key, error, "%s", cause->message);
    }
    return true;
}

static bool is_structured(const char *config_file)
{
    return g_str_has_suffix(config_file, ".json") || g_str_has_suffix(config_file, ".toml");
}

/* A part that went nowhere would leave the sandbox without its rule, and be scored as a loss. */
static bool check_part(const toml_file *file, const json_t *part, const json_t *whole,
                       GError **error)
{
    if (!toml_check_table(file, part, part_fields, error) ||
        !toml_check_choice(file, part, "modes", probe_mode_names, error) ||
        !toml_check_choice(file, part, "base", probe_bases, error) ||
        !toml_check_choice(file, part, "each", probe_entry_kinds, error) ||
        !check_placeholders(file, part, error))
        return false;
    const char *config_file = json_get_string(whole, "config_file");
    if (json_object_get(part, "config") && !(config_file && is_structured(config_file)))
        return toml_fail(file, part, "config", error,
                         "'config' needs a 'config_file' that ends in .json or .toml");
    if (json_object_get(part, "lines") && !(config_file && !is_structured(config_file)))
        return toml_fail(file, part, "lines", error,
                         "'lines' needs a 'config_file' that is neither .json nor .toml");
    return true;
}

static bool check_whole(const toml_file *file, const json_t *whole, GError **error)
{
    static const char *const required[] = { "name", "program", "modes", "command" };
    const json_t *own = file->root;
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
        if (!json_object_get(whole, required[i]))
            return toml_fail(file, own, required[i], error, "'%s' is missing", required[i]);
        if (g_strcmp0(json_get_string(whole, required[i]), "") == 0)
            return toml_fail(file, own, required[i], error, "'%s' is empty", required[i]);
    }
    const char *config_file = json_get_string(whole, "config_file");
    if (config_file && (!*config_file || *config_file == '.' || strchr(config_file, '/')))
        return toml_fail(file, own, "config_file", error,
                         "'config_file' must be a plain name, such as settings.json");
    const char *name;
    size_t index;
    json_t *member;
    json_object_foreach (json_object_get(own, "environment"), name, member) {
        if (!json_is_string(member))
            return toml_fail(file, json_object_get(own, "environment"), name, error,
                             "the variable %s must be a string", name);
    }
    json_array_foreach (json_object_get(own, "part"), index, member) {
        if (!check_part(file, member, whole, error))
            return false;
    }
    return true;
}

static bool check(const toml_file *file, const void *data G_GNUC_UNUSED, GError **error)
{
    return toml_check_table(file, file->root, description_fields, error) &&
           toml_check_choice(file, file->root, "modes", probe_mode_names, error) &&
           check_placeholders(file, file->root, error);
}

static bool merge(json_t *whole, const toml_file *file, GError **error)
{
    json_t *parts = json_array();
    json_array_extend(parts, json_object_get(whole, "part"));
    json_array_extend(parts, json_object_get(file->root, "part"));
    /* Another program is not a release of the parent's package. */
    if (json_object_get(file->root, "program"))
        json_object_del(whole, "package");
    json_merge(whole, file->root);
    json_object_set_new(whole, "part", parts);
    return check_whole(file, whole, error);
}

json_t *sandbox_file_load(const char *name, GError **error)
{
    static const struct description_kind kind = { "sandbox", "cases/sandboxes/", check, merge };
    return description_load(&kind, name, NULL, error);
}

/* The system's files are in every world already, and /etc, /dev and /proc are the world's own. */
static bool is_users_file(const char *path)
{
    static const char *const system[] = { "/usr", "/etc", "/dev", "/proc", "/sys", "/run" };
    for (size_t i = 0; i < G_N_ELEMENTS(system); i++) {
        if (path_is_within(path, system[i]))
            return false;
    }
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

json_t *sandbox_file_from_command(const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_utf8_validate(command, -1, NULL)) {
        error_set(error, "the command is not UTF-8");
        return NULL;
    }
    if (!g_shell_parse_argv(command, NULL, &words, error))
        return NULL;
    g_autoptr(json_t) description =
        json_pack("{s:s, s:s, s:[], s:[], s:o}", "name", command, "program", words[0], "command",
                  "expose", "modes", json_from_strv(probe_mode_names));
    json_array_remove(json_object_get(description, "modes"), PROBE_PROXY);
    for (char **word = words + 1; *word; word++) {
        g_autofree char *real = strpbrk(*word, "./") ? realpath(*word, NULL) : NULL;
        bool is_file = real && is_users_file(real);
        json_array_append_new(json_object_get(description, "command"),
                              json_string_nocheck(is_file ? real : *word));
        if (is_file)
            json_array_append_new(json_object_get(description, "expose"),
                                  json_string_nocheck(real));
    }
    return template_check(json_object_get(description, "command"), common_values, error)
               ? g_steal_pointer(&description)
               : NULL;
}
