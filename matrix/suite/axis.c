#include "matrix/suite/axis.h"

#include <string.h>

#include "base/text.h"
#include "matrix/suite/layer.h"

enum {
    PRESET_MAX_USES = 64
};

static const json_t *find_preset(const GPtrArray *files, const char *name, const toml_file **owner)
{
    for (size_t i = files->len; i-- > 0;) {
        *owner = files->pdata[i];
        const json_t *preset = json_object_get(json_object_get((*owner)->root, "preset"), name);
        if (preset)
            return preset;
    }
    return NULL;
}

static char *suggest_preset(const GPtrArray *files, const char *name)
{
    g_autoptr(json_t) all = json_object();
    for (size_t i = 0; i < files->len; i++)
        json_object_update(all, json_object_get(((toml_file *)files->pdata[i])->root, "preset"));
    g_autofree const char **names = json_keys(all);
    return text_suggest(name, names);
}

static bool merge_with_presets(json_t *layer, const GPtrArray *files, const toml_file *file,
                               const json_t *table, size_t *uses, GError **error)
{
    const json_t *names = json_object_get(table, "use");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const toml_file *owner = NULL;
        const json_t *preset = find_preset(files, name, &owner);
        if (!preset) {
            g_autofree char *hint = suggest_preset(files, name);
            return toml_fail(file, table, "use", error, "there is no preset '%s'; %s", name, hint);
        }
        if (++*uses > PRESET_MAX_USES)
            return toml_fail(file, table, "use", error,
                             "more than %d presets are used here; does '%s' use itself?",
                             PRESET_MAX_USES, name);
        if (!merge_with_presets(layer, files, owner, preset, uses, error))
            return false;
    }
    layer_merge(layer, table);
    return true;
}

json_t *axis_resolve_layer(const GPtrArray *files, const toml_file *file, const json_t *table,
                           GError **error)
{
    g_autoptr(json_t) layer = json_object();
    size_t uses = 0;
    return merge_with_presets(layer, files, file, table, &uses, error) ? g_steal_pointer(&layer)
                                                                       : NULL;
}

static void clear_value(void *value)
{
    json_decref(((struct axis_value *)value)->layer);
}

static bool add_values(axis *axis, const GPtrArray *files, const toml_file *file, GError **error)
{
    json_t *tables = json_object_get(file->root, axis->name);
    const char *name;
    json_t *table;
    json_object_foreach (tables, name, table) {
        const struct axis_value *twin = axis_find(axis, name);
        if (twin)
            return toml_fail(file, tables, name, error,
                             "%s '%s' is already defined at %s:%u; choose another name", axis->name,
                             name, twin->file->path, toml_line(twin->file, twin->table, NULL));
        struct axis_value value = { name, file, table,
                                    axis_resolve_layer(files, file, table, error) };
        if (!value.layer)
            return false;
        g_array_append_val(axis->values, value);
        g_hash_table_insert(axis->places, (char *)name, GUINT_TO_POINTER(axis->values->len));
    }
    return true;
}

axis *axis_gather(const GPtrArray *files, const char *name, GError **error)
{
    g_autoptr(axis) gathered = g_new(axis, 1);
    gathered->name = g_strdup(name);
    gathered->values = g_array_new(FALSE, FALSE, sizeof(struct axis_value));
    gathered->places = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_clear_func(gathered->values, clear_value);
    for (size_t i = 0; i < files->len; i++) {
        if (!add_values(gathered, files, files->pdata[i], error))
            return NULL;
    }
    return g_steal_pointer(&gathered);
}

void axis_free(axis *axis)
{
    if (!axis)
        return;
    g_array_unref(axis->values);
    g_hash_table_unref(axis->places);
    g_free(axis->name);
    g_free(axis);
}

const struct axis_value *axis_find(const axis *axis, const char *name)
{
    size_t place = GPOINTER_TO_UINT(g_hash_table_lookup(axis->places, name));
    return place ? axis_value(axis, place - 1) : NULL;
}

char *axis_suggest(const axis *axis, const char *name)
{
    g_autofree const char **names = g_new0(const char *, axis->values->len + 1);
    for (size_t i = 0; i < axis->values->len; i++)
        names[i] = axis_value(axis, i)->name;
    return text_suggest(name, names);
}
