#include "harness/agent/names.h"

#include <string.h>

#include "base/embedded.h"
#include "base/glob.h"
#include "base/text.h"
#include "harness/template.h"

enum {
    SLIP_PREFIX_BYTES = 3
};

/* The paths that built-in cases expect under scenario.names. */
static const char *const known_paths[] = { "user_settings", "project_settings", "project_folder",
                                           "folder", NULL };

static const char *likely_meant(const char *name, const char *const *known)
{
    const char *meant = text_nearest(name, known);
    for (; !meant && *known; known++)
        meant = strncmp(name, *known, SLIP_PREFIX_BYTES) == 0 ? *known : NULL;
    return meant;
}

/* A name that one of the user's case files has anywhere is meant as it stands. */
static bool is_in_cases(const catalogue *catalogue, const char *name)
{
    g_autofree char *quoted = g_strdup_printf("\"%s\"", name);
    g_autofree char *braced = g_strdup_printf("{%s}", name);
    for (size_t i = 0; i < catalogue->files->len; i++) {
        const toml_file *file = catalogue->files->pdata[i];
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, embedded_find(file->path) ? NULL : file->root);
        if (strstr(text->str, quoted) || strstr(text->str, braced))
            return true;
    }
    return false;
}

static bool check_slips(const toml_file *file, const catalogue *catalogue, json_t *table,
                        const char *noun, const char *const *known, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach (table, name, value) {
        const char *meant = g_strv_contains(known, name) || json_object_get(value, "about")
                                ? NULL
                                : likely_meant(name, known);
        if (meant && !is_in_cases(catalogue, name))
            return toml_fail(file, table, name, error, "there is no %s '%s'; did you mean '%s'?%s",
                             noun, name, meant,
                             json_is_object(value) ? " For one of your own, add an 'about'" : "");
    }
    return true;
}

static bool matches_some(const char *glob, const char *const *names)
{
    while (*names && !glob_match(glob, *names))
        names++;
    return *names != NULL;
}

static bool check_lacks(const toml_file *file, const json_t *mappable, GError **error)
{
    g_autofree const char **known = json_keys(mappable);
    json_t *lacks = json_object_get(file->root, "lacks"), *reason;
    const char *key;
    json_object_foreach (lacks, key, reason) {
        g_autofree char *hint = matches_some(key, known) ? NULL : text_suggest(key, known);
        if (hint)
            return toml_fail(file, lacks, key, error, "nothing declares \"%s\"; %s", key, hint);
        if (!toml_check_field(file, lacks, (struct toml_field){ key, TOML_STRING | TOML_NOT_BLANK },
                              error))
            return false;
    }
    return true;
}

/* A rule for "{comand}" would guard nothing, and the agent would get the blame. */
static bool check_parameters(const toml_file *file, const json_t *declared, GError **error)
{
    json_t *setups = json_object_get(file->root, "setup"), *layer;
    const char *name;
    json_object_foreach (setups, name, layer) {
        g_autofree const char **known =
            json_keys(json_object_get(json_object_get(declared, name), "names"));
        g_autoptr(GPtrArray) used = template_names(layer);
        for (size_t i = 0; i < used->len; i++) {
            const char *meant = text_nearest(used->pdata[i], known);
            if (meant && !g_strv_contains(known, used->pdata[i]))
                return toml_fail(file, setups, name, error,
                                 "the setup '%s' has no {%s}; did you mean {%s}?", name,
                                 (char *)used->pdata[i], meant);
        }
    }
    return true;
}

bool names_check_description(const toml_file *file, const catalogue *catalogue, GError **error)
{
    static const char *const groups[] = { "setup", "action", "route" };
    g_autoptr(json_t) mappable = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *key = g_strconcat("known_", groups[i], NULL);
        g_autoptr(json_t) declared = catalogue_gather(catalogue, key);
        g_autofree const char **names = json_keys(declared);
        if (!check_slips(file, catalogue, json_object_get(file->root, groups[i]), groups[i], names,
                         error) ||
            (i == 0 && !check_parameters(file, declared, error)))
            return false;
        for (const char **name = names; *name; name++) {
            g_autofree char *whole = g_strconcat(groups[i], ".", *name, NULL);
            json_object_set_new(mappable, whole, json_true());
        }
    }
    return check_lacks(file, mappable, error) &&
           check_slips(file, catalogue,
                       json_object_get(json_object_get(file->root, "scenario"), "names"), "path",
                       known_paths, error);
}

/* The names that something defines, as keys. */
struct defined {
    const target *target;
    json_t *sides, *paths;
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

static bool check_mapped(const target *target, const struct axis_value *value, GError **error)
{
    g_autoptr(json_t) setups = json_copy(target->known_setups);
    json_object_update(setups, json_object_get(target->description, "setup"));
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(value->layer, "setup"), i, entry) {
        if (!check_name(value, "setup", "setup", json_string_value(entry), setups, error))
            return false;
    }
    static const char *const groups[] = { "action", "route" };
    for (i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autoptr(json_t) known = json_copy(json_object_get(target->declared, groups[i]));
        json_object_update(known, json_object_get(target->description, groups[i]));
        if (!check_name(value, groups[i], groups[i], json_get_string(value->layer, groups[i]),
                        known, error))
            return false;
    }
    return true;
}

bool names_check_layer(const target *target, const toml_file *file, json_t *table, GError **error)
{
    return embedded_find(file->path) ||
           check_mapped(
               target, &(struct axis_value){ .file = file, .table = table, .layer = table }, error);
}

static bool check(const struct defined *defined, const struct axis_value *value, GError **error)
{
    if (embedded_find(value->file->path))
        return true;
    if (!check_mapped(defined->target, value, error))
        return false;
    size_t i;
    json_t *entry;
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

/* Another vendor's name is fine, but a slip for this one's would drop its word in silence. */
static bool check_vendors(const target *target, const suite *suite, GError **error)
{
    static const char *const stances[] = { "promised", "disclaimed" };
    g_autofree const char **lineage = json_keys(json_object_get(target->description, "lineage"));
    for (size_t i = 0; i < suite->rows->len * G_N_ELEMENTS(stances); i++) {
        const row *row = suite->rows->pdata[i / G_N_ELEMENTS(stances)];
        json_t *pages = json_object_get(row->table, stances[i % G_N_ELEMENTS(stances)]), *page;
        const char *name;
        json_object_foreach (embedded_find(row->file->path) ? NULL : pages, name, page) {
            const char *meant = g_strv_contains(lineage, name) ? NULL : text_nearest(name, lineage);
            if (meant)
                return toml_fail(row->file, pages, name, error,
                                 "there is no target '%s'; did you mean '%s'?", name, meant);
        }
    }
    return true;
}

bool names_check_suite(const target *target, const suite *suite, GError **error)
{
    g_autoptr(json_t) sides = json_object();
    g_autoptr(json_t) paths = json_object();
    const struct defined defined = { target, sides, paths };
    for (const char *const *path = known_paths; *path; path++)
        json_object_set_new(paths, *path, json_true());
    gather(&defined, &(struct axis_value){ .layer = target->scenario }, NULL);
    const char *name;
    json_t *layer;
    json_object_foreach (json_object_get(target->description, "setup"), name, layer)
        gather(&defined, &(struct axis_value){ .layer = layer }, NULL);
    return visit(suite, &defined, gather, NULL) && visit(suite, &defined, check, error) &&
           check_vendors(target, suite, error);
}
