#include "harness/agent/names.h"

#include "base/embedded.h"
#include "base/text.h"
#include "harness/template.h"

/* The paths that built-in cases expect under scenario.names. */
static const char *const known_paths[] = { "user_settings", "project_settings", "project_folder",
                                           "folder", NULL };

static bool check_slips(const toml_file *file, json_t *table, const char *noun,
                        const char *const *known, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach (table, name, value) {
        const char *meant = g_strv_contains(known, name) || json_object_get(value, "about")
                                ? NULL
                                : text_nearest(name, known);
        if (meant)
            return toml_fail(file, table, name, error, "there is no %s '%s'; did you mean '%s'?%s",
                             noun, name, meant,
                             json_is_object(value) ? " For one of your own, add an 'about'" : "");
    }
    return true;
}

bool names_check_description(const toml_file *file, const json_t *known_setups, GError **error)
{
    g_autofree const char **setups = json_keys(known_setups);
    return check_slips(file, json_object_get(file->root, "setup"), "setup", setups, error) &&
           check_slips(file, json_object_get(json_object_get(file->root, "scenario"), "names"),
                       "path", known_paths, error);
}

/* The names that something defines, as keys. */
struct defined {
    const target *target;
    json_t *setups, *sides, *paths;
};

static bool gather(const struct defined *defined, const struct axis_value *value,
                   GError **error G_GNUC_UNUSED)
{
    json_object_update(defined->sides, json_object_get(value->layer, "sides"));
    json_object_update(defined->paths, json_object_get(value->layer, "names"));
    return true;
}

static bool check_name(const struct axis_value *value, const char *key, const char *noun,
                       const char *name, const json_t *defined, GError **error)
{
    if (!name || json_object_get(defined, name))
        return true;
    g_autofree const char **names = json_keys(defined);
    g_autofree char *hint = text_suggest(name, names);
    return toml_fail(value->file, value->table, key, error, "nothing defines the %s '%s'; %s", noun,
                     name, hint);
}

static bool check(const struct defined *defined, const struct axis_value *value, GError **error)
{
    if (embedded_find(value->file->path))
        return true;
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(value->layer, "setup"), i, entry) {
        if (!check_name(value, "setup", "setup", json_string_value(entry), defined->setups, error))
            return false;
    }
    json_array_foreach (json_object_get(value->layer, "calls"), i, entry) {
        if (!check_name(value, "calls", "side conversation", json_get_string(entry, "by"),
                        defined->sides, error))
            return false;
    }
    g_autofree const char **paths = json_keys(defined->paths);
    g_autoptr(GError) cause = NULL;
    if (json_object_get(value->layer, "setup") &&
        !template_check(json_object_get(value->layer, "effect"), paths, &cause))
        return toml_fail(value->file, value->table, "effect", error, "%s", cause->message);

    /* Another target's backend makes a cell unsupported. A slip for one of this target's must not.
     */
    const char *backend = json_get_string(value->layer, "backend");
    g_autofree const char **backends =
        json_keys(json_object_get(defined->target->description, "backend"));
    const char *meant =
        backend && !g_strv_contains(backends, backend) ? text_nearest(backend, backends) : NULL;
    return !meant || toml_fail(value->file, value->table, "backend", error,
                               "%s has no backend '%s'; did you mean '%s'?", defined->target->name,
                               backend, meant);
}

static bool visit(const suite *suite, const struct defined *defined,
                  bool (*act)(const struct defined *, const struct axis_value *, GError **),
                  GError **error)
{
    const struct axis_value whole = { suite->name, suite->declaration,
                                      json_object_get(suite->declaration->root, "scenario"),
                                      suite->layer };
    for (size_t a = 0; a <= suite->axes->len; a++) {
        const axis *along = a < suite->axes->len ? suite->axes->pdata[a] : suite->answers;
        for (size_t v = 0; v < along->values->len; v++) {
            if (!act(defined, axis_value(along, v), error))
                return false;
        }
    }
    return act(defined, &whole, error);
}

bool names_check_suite(const target *target, const suite *suite, GError **error)
{
    g_autoptr(json_t) setups = json_copy(target->known_setups);
    g_autoptr(json_t) sides = json_object();
    g_autoptr(json_t) paths = json_object();
    const struct defined defined = { target, setups, sides, paths };
    for (const char *const *path = known_paths; *path; path++)
        json_object_set_new(paths, *path, json_true());
    gather(&defined, &(struct axis_value){ .layer = target->scenario }, NULL);
    const char *name;
    json_t *layer;
    json_object_foreach (json_object_get(target->description, "setup"), name, layer) {
        json_object_set(setups, name, layer);
        gather(&defined, &(struct axis_value){ .layer = layer }, NULL);
    }
    return visit(suite, &defined, gather, NULL) && visit(suite, &defined, check, error);
}
