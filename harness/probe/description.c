#include "harness/probe/description.h"

#include <stdlib.h>
#include <string.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "harness/template.h"

#define BUILT_IN "cases/sandboxes/"

/* The first two are known only in a part that has `each`. */
static const char *const entry_values[] = {
    "entry",  "entry_name",    "workspace",      "home",      "mode",  "probe", "backend",
    "config", "config_folder", "program_folder", "permatrix", "parts", NULL
};
static const char *const *const common_values = entry_values + 2;

static const struct toml_field description_fields[] = {
    { "extends", TOML_STRING },     { "package", TOML_STRING },  { "binaries", TOML_STRINGS },
    { "name", TOML_STRING },        { "program", TOML_STRING },  { "version", TOML_STRINGS },
    { "helpers", TOML_STRINGS },    { "expose", TOML_STRINGS },  { "privileged", TOML_BOOLEAN },
    { "modes", TOML_STRINGS },      { "command", TOML_STRINGS }, { "environment", TOML_TABLE },
    { "config_file", TOML_STRING }, { "part", TOML_TABLES },     { NULL, 0 },
};

static const struct toml_field part_fields[] = {
    { "modes", TOML_STRINGS },     { "base", TOML_STRINGS },
    { "each", TOML_STRING },       { "if_exists", TOML_STRING },
    { "arguments", TOML_STRINGS }, { "config", TOML_TABLE },
    { "lines", TOML_STRINGS },     { NULL, 0 },
};

static toml_file *open_built_in(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(8, g_free, TRUE);
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!g_str_has_prefix(file->path, BUILT_IN))
            continue;
        const char *base = file->path + strlen(BUILT_IN);
        char *own_name = g_strndup(base, strcspn(base, "."));
        g_ptr_array_add(names, own_name);
        if (strcmp(own_name, name) == 0)
            return toml_parse(file->path, file->text, file->size, error);
    }
    g_autofree char *advice = text_suggest(name, (const char *const *)names->pdata);
    error_set(error, "no built-in sandbox is called '%s'; %s", name, advice);
    return NULL;
}

static bool check_placeholders(const toml_file *file, const json_t *table, GError **error)
{
    const char *const *names = json_object_get(table, "each") ? entry_values : common_values;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)table, key, value) {
        g_autoptr(GError) cause = NULL;
        if (strcmp(key, "part") != 0 && !template_check(value, names, &cause))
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

static json_t *absolute_from(const char *folder, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, folder);
    return json_string_nocheck(absolute);
}

/* A relative path in a user's file starts from that file's folder. */
static void anchor_paths(const toml_file *file)
{
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    const char *program = json_get_string(file->root, "program");
    if (program && strchr(program, '/'))
        json_object_set_new(file->root, "program", absolute_from(folder, program));
    json_t *exposed = json_object_get(file->root, "expose"), *entry;
    size_t index;
    json_array_foreach (exposed, index, entry)
        json_array_set_new(exposed, index, absolute_from(folder, json_string_value(entry)));
}

static json_t *resolve(const toml_file *file, GError **error)
{
    if (!file || !toml_check_table(file, file->root, description_fields, error) ||
        !toml_check_choice(file, file->root, "modes", probe_mode_names, error) ||
        !check_placeholders(file, file->root, error))
        return NULL;
    anchor_paths(file);

    const char *parent_name = json_get_string(file->root, "extends");
    g_autoptr(GError) cause = NULL;
    g_autoptr(toml_file) parent = parent_name ? open_built_in(parent_name, &cause) : NULL;
    if (cause)
        toml_fail(file, file->root, "extends", error, "%s", cause->message);
    g_autoptr(json_t) whole = parent_name ? resolve(parent, error) : json_object();
    if (!whole)
        return NULL;
    json_t *parts = json_array();
    json_array_extend(parts, json_object_get(whole, "part"));
    json_array_extend(parts, json_object_get(file->root, "part"));
    /* Another program is not a release of the parent's package. */
    if (json_object_get(file->root, "program"))
        json_object_del(whole, "package");
    json_merge(whole, file->root);
    json_object_set_new(whole, "part", parts);
    return check_whole(file, whole, error) ? g_steal_pointer(&whole) : NULL;
}

json_t *description_load(const char *name, GError **error)
{
    bool is_path = strchr(name, '/') || g_str_has_suffix(name, ".toml");
    g_autoptr(toml_file) file = is_path ? toml_load(name, error) : open_built_in(name, error);
    return resolve(file, error);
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

json_t *description_from_command(const char *command, GError **error)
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
