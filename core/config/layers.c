#include "core/config/layers.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "core/config/project.h"
#include "core/config/schema.h"
#include "sandbox/survey.h"

enum {
    MAX_KEY_PARTS = TOML_MAX_DEPTH
};

/* With these a repository could send the user's prompts or keys elsewhere, or run a program. */
static const char *const NOT_FOR_PROJECTS[] = {
    "profile",         "profiles",         "model_provider",
    "model_providers", "notify",           "otel",
    "openai_base_url", "chatgpt_base_url", NULL,
};

bool layers_is_absent(const char *path, const GError *failure)
{
    /* A placeholder may have gone again since it was met. */
    if (failure->code != ENOENT &&
        (survey_is_placeholder(path) ||
         (failure->code == EISDIR && !g_file_test(path, G_FILE_TEST_EXISTS))))
        return true;
    /* A dangling link is a file that was meant to be there, with limits that we cannot see. */
    return failure->code == ENOTDIR ||
           (failure->code == ENOENT && !g_file_test(path, G_FILE_TEST_IS_SYMLINK));
}

toml_file *layers_read_optional(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    toml_file *file = toml_load(path, &failure);
    if (file)
        return file;
    if (layers_is_absent(path, failure))
        return layers_wrap(path, NULL);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static void drop_nulls(json_t *value)
{
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe (value, next, key, member) {
        if (json_is_null(member))
            json_object_del(value, key);
        else
            drop_nulls(member);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        drop_nulls(json_array_get(value, i));
}

toml_file *layers_wrap(const char *name, const json_t *table)
{
    toml_file *file = toml_parse(name, "", 0, NULL);
    json_merge(file->root, table);
    drop_nulls(file->root);
    return file;
}

static void drop_project_keys(config *config, toml_file *file)
{
    for (const char *const *key = NOT_FOR_PROJECTS; *key; key++) {
        if (!json_object_get(file->root, *key))
            continue;
        store_warn(config, store_origin_in(file, file->root, *key),
                   "a project cannot set '%s'; move it to %s/config.toml", *key, config->home);
        json_object_del(file->root, *key);
    }
}

/* After merging nobody knows which folder a relative path was written in. */
static void anchor_writable_roots(config *config, const json_t *root, const char *base)
{
    json_t *roots = store_lookup(root, KEYS("sandbox_workspace_write", "writable_roots"));
    for (size_t i = 0; i < json_array_size(roots); i++) {
        json_t *path = json_array_get(roots, i);
        json_string_set_nocheck(path, store_path(config, json_string_value(path), base));
    }
}

/* As a table, a switch in a higher layer merges with a lower one's domains and does not drop them.
 */
static void spell_out_proxy_switch(const json_t *root)
{
    json_t *features = json_object_get(root, "features");
    json_t *value = json_object_get(features, "network_proxy");
    if (json_is_boolean(value))
        json_object_set_new(features, "network_proxy", json_pack("{sO}", "enabled", value));
}

static bool check_obsolete_keys(config *config, const toml_file *file, GError **error)
{
    const json_t *root = file->root;
    if (json_object_get(root, "profile"))
        return toml_fail(file, root, "profile", error,
                         "'profile' is not a setting; keep the profile in NAME.config.toml and "
                         "choose it with -p NAME");
    if (json_object_size(json_object_get(root, "profiles")) > 0)
        store_warn(config, store_origin_in(file, root, "profiles"),
                   "[profiles] has no effect; move each one to NAME.config.toml and use -p NAME");
    const json_t *environment = json_object_get(root, "shell_environment_policy");
    if (json_object_get(environment, "filters") &&
        (json_object_get(environment, "exclude") || json_object_get(environment, "include_only")))
        return toml_fail(file, environment, "filters", error,
                         "'filters' replaces 'exclude' and 'include_only'; use one form");
    return true;
}

/* Takes over the file, which is NULL if reading it failed. Keeps the layers in order of kind. */
static bool add_layer(config *config, struct layer layer, GError **error)
{
    if (!layer.file)
        return false;
    GArray *layers = config->store->layers;
    size_t index = layers->len;
    while (index > 0 && store_layer(config, index - 1)->kind > layer.kind)
        index--;
    g_array_insert_val(layers, index, layer);

    if (layer.kind == LAYER_PROJECT)
        drop_project_keys(config, layer.file);
    if (!check_obsolete_keys(config, layer.file, error) ||
        !schema_check(config, layer.file, SCHEMA_CONFIG, error))
        return false;
    spell_out_proxy_switch(layer.file->root);
    g_autofree char *folder = g_path_get_dirname(layer.file->path);
    anchor_writable_roots(config, layer.file->root,
                          layer.kind == LAYER_SESSION ? config->cwd : folder);
    return true;
}

static bool add_folder(config *config, enum layer_kind kind, const char *folder, GError **error)
{
    toml_file *file = layers_read_optional(store_path(config, "config.toml", folder), error);
    return add_layer(config, (struct layer){ kind, file, folder }, error);
}

static bool add_profile(config *config, const char *name, GError **error)
{
    if (!*name || name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")])
        return error_set(error, "-p %s: a profile's name has only letters, digits, '_' and '-'",
                         name);
    g_autofree char *path = g_strdup_printf("%s/%s.config.toml", config->home, name);
    return add_layer(config, (struct layer){ LAYER_USER, toml_load(path, error), NULL }, error);
}

/* Takes over the value. Quotes mean nothing in the key, as in Codex. */
static bool assign(config *config, toml_file *file, const char *dotted_key, json_t *new_value,
                   GError **error)
{
    g_autoptr(json_t) value = new_value;
    struct config_origin origin = { file->path, 0 };
    g_auto(GStrv) keys = g_strsplit(dotted_key, ".", MAX_KEY_PARTS + 1);
    if (!*keys || g_strv_length(keys) > MAX_KEY_PARTS || !value ||
        !g_utf8_validate(dotted_key, -1, NULL))
        return store_fail(origin, error, "'%s' needs a key of 1 to %d parts, and UTF-8 throughout",
                          dotted_key, MAX_KEY_PARTS);
    if (strpbrk(dotted_key, "\"'"))
        store_warn(config, origin,
                   "the quotes in '%s' are read as part of the key; write the table inline, as in "
                   "projects={\"/path\"={trust_level=\"untrusted\"}}",
                   dotted_key);
    json_t *table = file->root;
    char **key = keys;
    for (; key[1]; key++) {
        if (!json_is_object(json_object_get(table, *key)))
            json_object_set_new(table, *key, json_object());
        table = json_object_get(table, *key);
    }
    json_object_set(table, *key, value);
    return true;
}

/* A TOML value, or else the text itself without stray quotes. */
static json_t *parse_value(const char *text)
{
    g_autofree char *line = g_strconcat("value = ", text, NULL);
    g_autoptr(toml_file) parsed = toml_parse("", line, strlen(line), NULL);
    if (parsed)
        return json_incref(json_object_get(parsed->root, "value"));
    text += strspn(text, "\"'");
    size_t length = strlen(text);
    while (length > 0 && strchr("\"'", text[length - 1]))
        length--;
    return json_stringn(text, length);
}

static bool assign_features(config *config, toml_file *file, char **names, bool on, GError **error)
{
    for (; names && *names; names++) {
        g_autofree char *key = g_strconcat("features.", *names, NULL);
        if (!assign(config, file, key, json_boolean(on), error))
            return false;
    }
    return true;
}

static toml_file *read_command_line(config *config, const struct config_request *request,
                                    GError **error)
{
    toml_file *file = layers_wrap("<command line>", NULL);
    bool ok = true;
    for (char **text = request->assignments; ok && text && *text; text++) {
        g_auto(GStrv) sides = g_strsplit(*text, "=", 2);
        ok = g_strv_length(sides) == 2 ? assign(config, file, g_strstrip(sides[0]),
                                                parse_value(g_strstrip(sides[1])), error)
                                       : error_set(error, "-c %s: write it as key=value", *text);
    }
    if (!ok || !assign_features(config, file, request->enable, true, error) ||
        !assign_features(config, file, request->disable, false, error))
        g_clear_pointer(&file, toml_free);
    return file;
}

static toml_file *read_client(config *config, const json_t *client, GError **error)
{
    g_autoptr(toml_file) dotted = layers_wrap("", client);
    g_autoptr(toml_file) file = layers_wrap("<thread config>", NULL);
    const char *key;
    json_t *value;
    json_object_foreach (dotted->root, key, value) {
        if (!assign(config, file, key, json_incref(value), error))
            return NULL;
    }
    return g_steal_pointer(&file);
}

static void merge_layers(config *config)
{
    json_decref(config->store->merged);
    config->store->merged = json_object();
    for (size_t i = 0; i < config->store->layers->len; i++)
        json_merge(config->store->merged, store_layer(config, i)->file->root);
}

static bool add_session(config *config, const struct config_request *request, const json_t *client,
                        GError **error)
{
    struct layer flags = { LAYER_SESSION, read_command_line(config, request, error), NULL };
    if (!add_layer(config, flags, error))
        return false;
    return !client ||
           add_layer(config,
                     (struct layer){ LAYER_SESSION, read_client(config, client, error), NULL },
                     error);
}

bool layers_load(config *config, const struct config_request *request, const json_t *client,
                 GError **error)
{
    const char *system = config->store->system_folder;
    const char *managed = store_path(config, "managed_config.toml", system);
    if (!add_folder(config, LAYER_SYSTEM, system, error) ||
        !add_folder(config, LAYER_USER, config->home, error) ||
        (request->profile && !add_profile(config, request->profile, error)) ||
        !add_session(config, request, client, error) ||
        !add_layer(config,
                   (struct layer){ LAYER_MANAGED, layers_read_optional(managed, error), NULL },
                   error))
        return false;

    /* Trust is settled before any of the project is read, so that it cannot vouch for itself. */
    merge_layers(config);
    g_autoptr(GPtrArray) folders = project_trusted_folders(config);
    for (size_t i = 0; i < folders->len; i++) {
        if (!add_folder(config, LAYER_PROJECT, folders->pdata[i], error))
            return false;
    }
    if (folders->len > 0)
        merge_layers(config);

    for (size_t i = 0; i < config->store->layers->len; i++) {
        const struct layer *layer = store_layer(config, i);
        if (layer->folder && (layer->kind == LAYER_SYSTEM || !request->ignore_rules))
            g_ptr_array_add(config->rules_folders,
                            (char *)store_path(config, "rules", layer->folder));
    }
    return true;
}
