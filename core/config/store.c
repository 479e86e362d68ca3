#include "core/config/store.h"

#include "base/error.h"

static void layer_clear(void *layer)
{
    toml_free(((struct layer *)layer)->file);
}

config *store_new_config(void)
{
    struct config_store *store = g_new0(struct config_store, 1);
    store->strings = g_string_chunk_new(1024);
    store->kept = json_array();
    store->layers = g_array_new(false, false, sizeof(struct layer));
    g_array_set_clear_func(store->layers, layer_clear);
    store->hook_files = g_ptr_array_new_with_free_func((GDestroyNotify)toml_free);
    store->extra_roots = g_ptr_array_new();

    config *config = g_new0(struct config, 1);
    config->store = store;
    config->hooks = g_array_new(false, false, sizeof(struct config_hook));
    config->rules_folders = g_ptr_array_new();
    config->required_rules = g_array_new(false, false, sizeof(struct config_rule));
    config->warnings = g_array_new(false, false, sizeof(struct config_warning));
    return config;
}

void config_free(config *config)
{
    if (!config)
        return;
    struct config_store *store = config->store;
    toml_free(store->requirements.file);
    g_clear_pointer(&store->requirements.policies, g_array_unref);
    g_strfreev(store->requirements.reviewers);
    g_strfreev(store->requirements.sandbox_modes);
    g_ptr_array_unref(store->extra_roots);
    json_decref(store->merged);
    g_ptr_array_unref(store->hook_files);
    g_array_unref(store->layers);
    json_decref(store->kept);
    g_string_chunk_free(store->strings);
    g_free(store);

    profile_free(config->profile);
    g_array_unref(config->hooks);
    g_ptr_array_unref(config->rules_folders);
    g_array_unref(config->required_rules);
    g_array_unref(config->warnings);
    g_free(config);
}

const char *store_string(config *config, const char *text)
{
    return text ? g_string_chunk_insert_const(config->store->strings, text) : NULL;
}

json_t *store_keep(config *config, json_t *value)
{
    json_array_append_new(config->store->kept, value);
    return value;
}

const char *store_path(config *config, const char *path, const char *base)
{
    bool in_home = path[0] == '~' && (path[1] == '/' || path[1] == '\0');
    g_autofree char *expanded = g_strconcat(in_home ? g_get_home_dir() : "", path + in_home, NULL);
    g_autofree char *absolute = g_canonicalize_filename(expanded, base);
    /* GLib keeps two slashes at the start. */
    return store_string(config, absolute + g_str_has_prefix(absolute, "//"));
}

char *config_origin_text(struct config_origin origin)
{
    return origin.line ? g_strdup_printf("%s:%u", origin.path, origin.line) : g_strdup(origin.path);
}

struct config_warning *store_warn(config *config, struct config_origin origin, const char *format,
                                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct config_warning warning = { .origin = origin, .message = store_string(config, message) };
    g_array_append_val(config->warnings, warning);
    return &g_array_index(config->warnings, struct config_warning, config->warnings->len - 1);
}

bool store_blame(struct config_origin origin, GError **error)
{
    g_autofree char *place = config_origin_text(origin);
    g_prefix_error(error, "%s: ", place);
    return false;
}

bool store_fail(struct config_origin origin, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(error, "%s", cause);
    return store_blame(origin, error);
}

json_t *store_lookup(const json_t *table, const char *const *keys)
{
    json_t *value = (json_t *)table;
    for (; *keys; keys++)
        value = json_object_get(value, *keys);
    return value;
}

const struct layer *store_layer(const config *config, size_t index)
{
    return &g_array_index(config->store->layers, struct layer, index);
}

struct config_origin store_origin_in(const toml_file *file, const json_t *table, const char *key)
{
    bool is_toml_file = g_str_has_suffix(file->path, ".toml");
    return (struct config_origin){ file->path, is_toml_file ? toml_line(file, table, key) : 0 };
}

static bool find_origin(const toml_file *file, const char *const *keys,
                        struct config_origin *origin)
{
    if (!file || !store_lookup(file->root, keys))
        return false;
    const json_t *table = file->root;
    for (; keys[1]; keys++)
        table = json_object_get(table, *keys);
    *origin = store_origin_in(file, table, *keys);
    return true;
}

struct config_origin store_origin(const config *config, const char *const *keys)
{
    struct config_origin origin = ORIGIN_DEFAULT;
    bool found = find_origin(config->store->requirements.file, keys, &origin);
    for (size_t i = config->store->layers->len; !found && i-- > 0;)
        found = find_origin(store_layer(config, i)->file, keys, &origin);
    return origin;
}
