#include "harness/description.h"

#include <string.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"

enum {
    EXTENDS_MAX_DEPTH = 8
};

static toml_file *read_file(const struct description_kind *kind, const char *name,
                            const char *folder, GError **error)
{
    if (strchr(name, '/') || g_str_has_suffix(name, ".toml")) {
        g_autofree char *path = folder ? g_canonicalize_filename(name, folder) : g_strdup(name);
        return toml_load(path, error);
    }
    g_autofree char *path = g_strconcat(kind->folder, name, ".toml", NULL);
    const struct embedded_file *found = embedded_find(path);
    if (found)
        return toml_parse(found->path, found->text, found->size, error);

    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (const struct embedded_file *each = embedded_files; each->path; each++) {
        if (!g_str_has_prefix(each->path, kind->folder))
            continue;
        const char *base = each->path + strlen(kind->folder);
        g_ptr_array_add(names, g_strndup(base, strcspn(base, ".")));
    }
    g_autofree char *hint = text_suggest(name, (const char *const *)names->pdata);
    error_set(error, "there is no %s '%s'; %s", kind->noun, name, hint);
    return NULL;
}

static void anchor(json_t *path, const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(json_string_value(path), folder);
    json_string_set_nocheck(path, absolute);
}

static void anchor_paths(json_t *table, const char *folder)
{
    json_t *program = json_object_get(table, "program"), *exposed;
    if (program && strchr(json_string_value(program), '/'))
        anchor(program, folder);
    size_t index;
    json_array_foreach (json_object_get(table, "expose"), index, exposed)
        anchor(exposed, folder);
}

static json_t *load(const struct description_kind *kind, const char *name, const void *data,
                    const char *from_folder, size_t depth, GError **error)
{
    g_autoptr(toml_file) file = read_file(kind, name, from_folder, error);
    if (!file || !kind->check(file, data, error))
        return NULL;
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    anchor_paths(file->root, folder);

    g_autofree char *own_name = g_path_get_basename(path);
    if (g_str_has_suffix(own_name, ".toml"))
        own_name[strlen(own_name) - strlen(".toml")] = '\0';
    json_object_set_new(file->root, "lineage", json_pack("{s:b}", own_name, true));

    const char *parent = json_get_string(file->root, "extends");
    if (parent && depth == EXTENDS_MAX_DEPTH) {
        toml_fail(file, file->root, "extends", error, "descriptions extend each other in a circle");
        return NULL;
    }
    g_autoptr(json_t) whole =
        parent ? load(kind, parent, data, folder, depth + 1, error) : json_object();
    if (!whole) {
        if (depth == 0)
            g_prefix_error(error, "%s:%u: ", file->path, toml_line(file, file->root, "extends"));
        return NULL;
    }
    if (!kind->merge)
        json_merge(whole, file->root);
    return !kind->merge || kind->merge(whole, file, error) ? g_steal_pointer(&whole) : NULL;
}

json_t *description_load(const struct description_kind *kind, const char *name, const void *data,
                         GError **error)
{
    return load(kind, name, data, NULL, 0, error);
}
