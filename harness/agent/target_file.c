#include "harness/agent/target_file.h"

#include "harness/agent/drivers/terminal.h"
#include "harness/agent/names.h"
#include "harness/description.h"
#include "harness/version.h"
#include "matrix/suite/axis.h"
#include "matrix/suite/layer.h"

enum {
    NUMBER_MAX = 3600 * 1000
};

static const struct toml_field fields[] = {
    { "about", TOML_STRING },
    { "extends", TOML_STRING },
    { "protocol", TOML_STRING },
    { "program", TOML_STRING },
    { "package", TOML_STRING },
    { "binaries", TOML_STRINGS },
    { "version", TOML_STRINGS },
    { "version_match", TOML_STRING },
    { "oldest", TOML_STRING },
    { "release", TOML_TABLES },
    { "config_file", TOML_STRING },
    { "traits", TOML_STRINGS },
    { "etc", TOML_STRINGS },
    { "state", TOML_STRINGS },
    { "settings", TOML_STRINGS },
    { "litter", TOML_STRINGS },
    { "denial_window_ms", TOML_INTEGER },
    { "timeout_ms", TOML_INTEGER },
    { "cells_per_launch", TOML_INTEGER },
    { "shell_tool", TOML_STRING },
    { "shell_argument", TOML_STRING },
    { "told", TOML_TABLES },
    { "unsupported", TOML_TABLES },
    { "scenario", TOML_TABLE },
    { "unconfined", TOML_TABLE },
    { "unretried", TOML_TABLE },
    { "control", TOML_TABLE },
    { "backend", TOML_TABLE },
    { "setup", TOML_TABLE },
    { "action", TOML_TABLE },
    { "route", TOML_TABLE },
    { "lacks", TOML_TABLE },
    { "launch_files", TOML_STRINGS },
    { "other_tools", TOML_STRINGS },
    { "new_thread", TOML_STRING },
    { "writing", TOML_TABLE },
    { "folder_argument", TOML_STRING },
    { "patch_tool", TOML_STRING },
    { "session_marker", TOML_STRING },
    { "grants", TOML_STRINGS },
    { "prompt_kinds", TOML_TABLE },
    { "terminal", TOML_TABLE },
    { "shells", TOML_STRINGS },
    { "own_shells", TOML_STRINGS },
    { "watch_ms", TOML_INTEGER },
    { "asides", TOML_BOOLEAN }, /* of format 1; every target's side requests are now told apart */
    { NULL, 0 },
};

struct loader {
    GPtrArray *shared_files;
    const char *const *protocols;
    const catalogue *catalogue;
    const char *version; /* NULL if it is not known */
};

static bool check_lists(const toml_file *file, GError **error)
{
    static const struct toml_field told_fields[] = {
        { "match", TOML_STRING | TOML_REQUIRED },
        { "word", TOML_STRING | TOML_REQUIRED },
        { NULL, 0 },
    };
    static const struct toml_field unsupported_fields[] = {
        { "cells", TOML_STRINGS | TOML_REQUIRED },
        { "reason", TOML_STRING | TOML_REQUIRED | TOML_NOT_BLANK },
        { "backend", TOML_STRING },
        { NULL, 0 },
    };
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(file->root, "unsupported"), i, entry) {
        if (!toml_check_table(file, entry, unsupported_fields, error))
            return false;
    }
    json_array_foreach (json_object_get(file->root, "told"), i, entry) {
        if (!toml_check_table(file, entry, told_fields, error))
            return false;
        g_autoptr(GError) fault = NULL;
        g_autoptr(GRegex) pattern = g_regex_new(json_get_string(entry, "match"), 0, 0, &fault);
        if (!pattern || !g_regex_check_replacement(json_get_string(entry, "word"), NULL, &fault))
            return toml_fail(file, entry, "match", error, "%s", fault->message);
    }
    const char *key;
    json_t *kinds = json_object_get(file->root, "prompt_kinds");
    json_object_foreach (kinds, key, entry) {
        if (!toml_check_field(file, kinds, (struct toml_field){ key, TOML_STRING }, error) ||
            !toml_check_choice(file, kinds, key, (const char *const[]){ "patch", "network", NULL },
                               error))
            return false;
    }
    json_object_foreach (file->root, key, entry) {
        if (json_is_integer(entry) &&
            (json_integer_value(entry) < 0 || json_integer_value(entry) > NUMBER_MAX))
            return toml_fail(file, file->root, key, error, "'%s' must be from 0 to %d", key,
                             NUMBER_MAX);
    }
    return true;
}

/* Files and links are made at these paths, some of them with the caller's own rights. */
static bool check_paths(const toml_file *file, const char *key, GError **error)
{
    g_auto(GStrv) paths = json_to_strv(json_object_get(file->root, key));
    for (size_t i = 0; paths[i]; i++) {
        if (!layer_is_world_path(paths[i]))
            return toml_fail(file, file->root, key, error,
                             "'%s' must be a plain relative path, with no '..'", paths[i]);
    }
    return true;
}

/* Replaces the table at that key by its scenario with presets filled in, keeping "cells". */
static bool resolve(const struct loader *loader, const toml_file *file, json_t *parent,
                    const char *key, GError **error)
{
    static const struct toml_field others[] = {
        { "use", TOML_STRINGS },
        { "cells", TOML_STRINGS },
        { "spares", TOML_TABLES },
        { "about", TOML_STRING },
        { NULL, 0 },
    };
    json_t *table = json_object_get(parent, key);
    if (!table)
        return true;
    if (!toml_check_field(file, parent, (struct toml_field){ key, TOML_TABLE }, error) ||
        !layer_check(file, table, others, error))
        return false;
    g_autoptr(json_t) layer = axis_resolve_layer(loader->shared_files, file, table, error);
    return layer && json_object_update(table, layer) == 0;
}

static bool resolve_all(const struct loader *loader, const toml_file *file, GError **error)
{
    static const char *const groups[] = { "control", "backend", "setup", "action", "route" };
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        json_t *group = json_object_get(file->root, groups[i]);
        const char *name;
        json_t *table;
        json_object_foreach (group, name, table) {
            if (!resolve(loader, file, group, name, error))
                return false;
        }
    }
    return resolve(loader, file, file->root, "scenario", error) &&
           resolve(loader, file, file->root, "writing", error) &&
           resolve(loader, file, file->root, "unconfined", error) &&
           resolve(loader, file, file->root, "unretried", error);
}

static bool check_keys(const struct loader *loader, const toml_file *file, GError **error)
{
    return toml_check_table(file, file->root, fields, error) &&
           toml_check_choice(file, file->root, "protocol", loader->protocols, error) &&
           check_lists(file, error) &&
           terminal_check_description(file, json_object_get(file->root, "terminal"), error) &&
           check_paths(file, "config_file", error) && check_paths(file, "etc", error) &&
           resolve_all(loader, file, error) &&
           names_check_description(file, loader->catalogue, error);
}

static bool check_version(const toml_file *file, const json_t *table, const char *key,
                          GError **error)
{
    const char *version = json_get_string(table, key);
    return !json_object_get(table, key) || (version && version_is_plain(version)) ||
           toml_fail(file, table, key, error, "'%s' must be a version in quotes, such as \"1.2.3\"",
                     key);
}

static bool check_version_match(const toml_file *file, GError **error)
{
    const char *text = json_get_string(file->root, "version_match");
    g_autoptr(GRegex) pattern = text ? g_regex_new(text, 0, 0, NULL) : NULL;
    return !text || (pattern && g_regex_get_capture_count(pattern) == 1) ||
           toml_fail(
               file, file->root, "version_match", error,
               "'version_match' must be a regular expression with one group, for the version");
}

static bool check_range(const toml_file *file, const json_t *release, GError **error)
{
    /* These choose the cells and the release, which is done before the version is known. */
    static const char *const fixed[] = { "extends", "protocol",      "traits", "program", "package",
                                         "version", "version_match", "oldest", "release" };
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        if (json_object_get(release, fixed[i]))
            return toml_fail(file, release, fixed[i], error,
                             "'%s' cannot vary by release; move it to the top of the file",
                             fixed[i]);
    }
    if (!check_version(file, release, "from", error) ||
        !check_version(file, release, "before", error))
        return false;
    const char *from = json_get_string(release, "from");
    const char *before = json_get_string(release, "before");
    if (!from && !before)
        return toml_fail(file, release, "from", error,
                         "a [[release]] needs 'from', 'before' or both");
    return !from || !before || version_compare(from, before) < 0 ||
           toml_fail(file, release, "before", error,
                     "no release is in this range; 'from' must be lower than 'before'");
}

static bool is_in_range(const json_t *release, const char *version)
{
    const char *from = json_get_string(release, "from");
    const char *before = json_get_string(release, "before");
    return version && (!from || version_compare(version, from) >= 0) &&
           (!before || version_compare(version, before) < 0);
}

/* Every table is checked, and those for this version are merged into their own file. */
static bool apply_releases(const struct loader *loader, const toml_file *file, GError **error)
{
    g_autoptr(json_t) ranges = json_deep_copy(json_object_get(file->root, "release"));
    size_t i;
    json_t *release;
    json_array_foreach (json_object_get(file->root, "release"), i, release) {
        if (!check_range(file, release, error))
            return false;
        bool applies = is_in_range(release, loader->version);
        json_object_del(release, "from");
        json_object_del(release, "before");
        if (!check_keys(loader, &(toml_file){ file->path, release, file->lines }, error))
            return false;
        if (applies)
            json_merge(file->root, release);
    }
    /* Kept by file, so that one description's do not hide those of another that it extends. */
    g_autofree char *name = g_path_get_basename(file->path);
    if (ranges)
        json_object_set_new(file->root, "release", json_pack("{s:O}", name, ranges));
    return true;
}

static bool check(const toml_file *file, const void *data, GError **error)
{
    return check_keys(data, file, error) && check_version(file, file->root, "oldest", error) &&
           check_version_match(file, error) && apply_releases(data, file, error);
}

json_t *target_file_load(const catalogue *catalogue, const char *name, const char *version,
                         const char *const *protocols, GError **error)
{
    g_autoptr(GPtrArray) shared_files = catalogue_files_for(catalogue, "");
    const struct loader loader = { shared_files, protocols, catalogue, version };
    static const struct description_kind kind = { "target", "cases/targets/", check, NULL };
    static const struct description_kind defaults = { "protocol", "cases/protocols/", check, NULL };
    g_autoptr(json_t) own = description_load(&kind, name, &loader, error);
    const char *protocol = json_get_string(own, "protocol");
    json_t *whole = protocol ? description_load(&defaults, protocol, &loader, error) : NULL;
    if (!whole)
        return protocol ? NULL : g_steal_pointer(&own);
    json_object_del(whole, "lineage");
    json_merge(whole, own);
    return whole;
}

json_t *target_file_known_setups(const catalogue *catalogue, GError **error)
{
    static const char *const own_keys[] = { "shows", "by_route", "stops_commands" };
    g_autoptr(GPtrArray) files = catalogue_files_for(catalogue, "");
    g_autoptr(json_t) known = json_object();
    for (size_t i = 0; i < files->len; i++) {
        const toml_file *file = files->pdata[i];
        const char *name;
        json_t *table;
        json_object_foreach (json_object_get(file->root, "known_setup"), name, table) {
            json_t *layer = axis_resolve_layer(files, file, table, error);
            if (!layer)
                return NULL;
            g_autoptr(json_t) itself = json_pack("{s:[s]}", "setup", name);
            layer_merge(layer, itself);
            for (size_t k = 0; k < G_N_ELEMENTS(own_keys); k++)
                json_object_set(layer, own_keys[k], json_object_get(table, own_keys[k]));
            json_object_set_new(known, name, layer);
        }
    }
    return g_steal_pointer(&known);
}
