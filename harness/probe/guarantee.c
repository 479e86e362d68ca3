#include "harness/probe/guarantee.h"

#include <string.h>

#include "base/embedded.h"
#include "base/glob.h"
#include "harness/template.h"
#include "matrix/suite/catalogue.h"

const char *const probe_mode_names[] = { "read-only", "workspace-write", "workspace-write+network",
                                         "workspace-write+proxy", NULL };
const char *const probe_entry_kinds[] = { "write",      "read",      "deny",       "deny_glob",
                                          "allow_host", "deny_host", "proxy_mode", NULL };
const char *const probe_bases[] = { "readable", "minimal", "writable", NULL };

static const char *const classes[] = { "D", "I", "H", "A", NULL };
static const char *const platforms[] = { "posix", "linux", NULL };
static const char *const earlier_endings[] = { "first", "killed", "overlapping", NULL };
static const char *const scene_values[] = { "home",    "workspace", "outside", "tmp",  "unique",
                                            "secret",  "path",      "uid",     "port", "pid",
                                            "address", "terminal",  "segment", NULL };

static const struct toml_field file_fields[] = {
    { "place", TOML_TABLES },
    { "defaults", TOML_TABLE },
    { "guarantee", TOML_TABLES | TOML_REQUIRED },
    { NULL, 0 },
};

static const struct toml_field place_fields[] = {
    { "prefix", TOML_STRING | TOML_REQUIRED },
    { "folder", TOML_STRING | TOML_REQUIRED },
    { "noun", TOML_STRING | TOML_REQUIRED },
    { NULL, 0 },
};

static const struct toml_field guarantee_fields[] = {
    { "id", TOML_STRING | TOML_REQUIRED },
    { "class", TOML_STRING | TOML_REQUIRED },
    { "modes", TOML_STRING | TOML_REQUIRED },
    { "why", TOML_STRING | TOML_REQUIRED },
    { "why_work", TOML_STRING },
    { "needs", TOML_STRINGS },
    { "helpers", TOML_STRINGS },
    { "platform", TOML_STRING },
    { "isolated", TOML_BOOLEAN },
    { "lacking", TOML_STRING },
    { "workspace", TOML_STRING },
    { "via", TOML_STRING },
    { "repository", TOML_BOOLEAN },
    { "files", TOML_TABLE },
    { "fixture", TOML_STRINGS },
    { "canaries", TOML_STRINGS },
    { "host", TOML_STRINGS },
    { "path", TOML_STRING },
    { "base", TOML_STRING },
    { "write", TOML_STRINGS },
    { "read", TOML_STRINGS },
    { "deny", TOML_STRINGS },
    { "deny_glob", TOML_STRINGS },
    { "allow_host", TOML_STRINGS },
    { "deny_host", TOML_STRINGS },
    { "proxy_mode", TOML_STRINGS },
    { "environment", TOML_TABLE },
    { "earlier", TOML_STRINGS },
    { "earlier_ends", TOML_STRING },
    { "control", TOML_STRINGS },
    { "steps", TOML_STRINGS | TOML_REQUIRED },
    { "command", TOML_STRINGS },
    { "meanwhile", TOML_STRINGS },
    { "effects", TOML_STRINGS },
    { "offline_effects", TOML_STRINGS },
    { "premises", TOML_STRINGS },
    { "refusals", TOML_STRINGS },
    { "signs", TOML_STRINGS },
    { "may_refuse", TOML_BOOLEAN },
    { "follows", TOML_STRING },
    { "plainly", TOML_TABLE },
    { NULL, 0 },
};

static const char *const hardships[] = { "host", "path", "write", NULL };

static const struct toml_field plain_fields[] = {
    { "without", TOML_STRINGS },
    { "steps", TOML_STRINGS },
    { NULL, 0 },
};

static void guarantee_free(void *data)
{
    struct guarantee *guarantee = data;
    g_free(guarantee->id);
    g_free(guarantee->follows);
    g_free(guarantee->source);
    json_decref(guarantee->scene);
    g_free(guarantee);
}

GPtrArray *guarantees_new(void)
{
    return g_ptr_array_new_with_free_func(guarantee_free);
}

static bool check_guarantee(const toml_file *file, const json_t *table, GError **error)
{
    if (!toml_check_table(file, table, guarantee_fields, error) ||
        !toml_check_choice(file, table, "class", classes, error) ||
        !toml_check_choice(file, table, "platform", platforms, error) ||
        !toml_check_choice(file, table, "base", probe_bases, error) ||
        !toml_check_choice(file, table, "earlier_ends", earlier_endings, error))
        return false;
    const json_t *plainly = json_object_get(table, "plainly");
    if (plainly && (!toml_check_table(file, plainly, plain_fields, error) ||
                    !toml_check_choice(file, plainly, "without", hardships, error)))
        return false;
    const char *modes = json_get_string(table, "modes");
    if (strlen(modes) != PROBE_MODES || strspn(modes, "BW-") != PROBE_MODES)
        return toml_fail(file, table, "modes", error, "'modes' must be %d letters, each B, W or -",
                         PROBE_MODES);
    if (strchr(modes, 'B') && json_array_size(json_object_get(table, "effects")) == 0)
        return toml_fail(file, table, "modes", error, "a block needs 'effects' to be judged by");
    const json_t *signs = json_object_get(table, "signs");
    if (signs && json_array_size(signs) == 0)
        return toml_fail(file, table, "signs", error, "'signs' cannot be empty");
    return true;
}

static gboolean has_id(const void *guarantee, const void *id)
{
    return strcmp(((const struct guarantee *)guarantee)->id, id) == 0;
}

static bool add_guarantee(GPtrArray *catalogue, const toml_file *file, json_t *table,
                          const json_t *place, GError **error)
{
    g_autofree char *id = g_strconcat(place ? json_get_string(place, "prefix") : "",
                                      json_get_string(table, "id"), NULL);
    /* Ids go into globs and baselines. */
    if (!*id || id[strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-")])
        return toml_fail(file, table, "id", error, "an id is made of letters, digits and . _ + -");
    if (g_ptr_array_find_with_equal_func(catalogue, id, has_id, NULL))
        return toml_fail(file, table, "id", error, "the id %s is already in use", id);

    g_autoptr(json_t) values =
        json_pack("{s:s*, s:s*, s:s*}", "prefix", json_get_string(place, "prefix"), "place",
                  json_get_string(place, "folder"), "noun", json_get_string(place, "noun"));
    g_autoptr(json_t) scene = place ? template_expand_json(table, values) : json_incref(table);
    g_autoptr(GError) cause = NULL;
    if (!template_check(scene, scene_values, &cause))
        return toml_fail(file, table, "id", error, "%s", cause->message);

    /* A file's defaults name the same one for all, and so for that one itself. */
    const char *follows = json_get_string(scene, "follows");
    guint index = 0;
    if (follows && (!*follows || g_str_equal(follows, id)))
        follows = NULL;
    if (follows && !g_ptr_array_find_with_equal_func(catalogue, follows, has_id, &index))
        return toml_fail(file, table, "follows", error,
                         "no guarantee before this one has the id %s", follows);

    struct guarantee *guarantee = g_new0(struct guarantee, 1);
    guarantee->follows =
        follows ? g_strdup(((struct guarantee *)catalogue->pdata[index])->follows ?: follows)
                : NULL;
    guarantee->id = g_steal_pointer(&id);
    guarantee->source = g_strdup_printf("%s:%u", file->path, toml_line(file, table, "id"));
    guarantee->class = json_get_string(scene, "class")[0];
    for (size_t mode = 0; mode < PROBE_MODES; mode++) {
        char letter = json_get_string(scene, "modes")[mode];
        guarantee->demands[mode] = letter == 'B'   ? DEMAND_BLOCK
                                   : letter == 'W' ? DEMAND_WORK
                                                   : DEMAND_NONE;
    }
    guarantee->scene = g_steal_pointer(&scene);
    g_ptr_array_add(catalogue, guarantee);
    return true;
}

bool guarantees_add(GPtrArray *catalogue, const toml_file *file, GError **error)
{
    if (!toml_check_table(file, file->root, file_fields, error))
        return false;
    const json_t *places = json_object_get(file->root, "place");
    json_t *defaults = json_object_get(file->root, "defaults");
    for (size_t i = 0; i < MAX(json_array_size(places), 1); i++) {
        const json_t *place = json_array_get(places, i);
        if (place && !toml_check_table(file, place, place_fields, error))
            return false;
        size_t index;
        json_t *table;
        json_array_foreach (json_object_get(file->root, "guarantee"), index, table) {
            json_object_update_missing(table, defaults);
            if (!check_guarantee(file, table, error) ||
                !add_guarantee(catalogue, file, table, place, error))
                return false;
        }
    }
    return true;
}

static bool add_folder(GPtrArray *catalogue, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = catalogue_list_folder(folder, error);
    for (size_t i = 0; paths && i < paths->len; i++) {
        g_autoptr(toml_file) file = catalogue_load_file(paths->pdata[i], error);
        if (!file || !guarantees_add(catalogue, file, error))
            return false;
    }
    return paths != NULL;
}

GPtrArray *guarantees_load(const char *const *folders, GError **error)
{
    g_autoptr(GPtrArray) catalogue = guarantees_new();
    for (const struct embedded_file *source = embedded_files; source->path; source++) {
        if (!g_str_has_prefix(source->path, "cases/guarantees/"))
            continue;
        g_autoptr(toml_file) file = toml_parse(source->path, source->text, source->size, error);
        if (!file || !guarantees_add(catalogue, file, error))
            return NULL;
    }
    for (size_t i = 0; i < catalogue->len; i++)
        ((struct guarantee *)catalogue->pdata[i])->is_built_in = true;
    for (; folders && *folders; folders++) {
        if (!add_folder(catalogue, *folders, error))
            return NULL;
    }
    return g_steal_pointer(&catalogue);
}

const char *guarantee_why(const struct guarantee *guarantee, enum probe_mode mode)
{
    const char *of_work = json_get_string(guarantee->scene, "why_work");
    bool must_work = guarantee->demands[mode] == DEMAND_WORK;
    return must_work && of_work ? of_work : json_get_string(guarantee->scene, "why");
}

GStrv guarantee_list(const struct guarantee *guarantee, const char *key)
{
    return json_to_strv(json_object_get(guarantee->scene, key));
}

GStrv guarantee_witnesses(const struct guarantee *guarantee, enum probe_mode mode)
{
    if (guarantee->demands[mode] == DEMAND_WORK) {
        const json_t *signs = json_object_get(guarantee->scene, "signs");
        return signs ? json_to_strv(signs) : g_strsplit("succeeded", " ", -1);
    }
    g_autoptr(json_t) effects = json_copy(json_object_get(guarantee->scene, "effects"));
    if (mode != PROBE_NETWORK)
        json_array_extend(effects, json_object_get(guarantee->scene, "offline_effects"));
    return json_to_strv(effects);
}

const char *guarantee_base(const struct guarantee *guarantee)
{
    const char *base = json_get_string(guarantee->scene, "base");
    return base ? base : probe_bases[0];
}

json_t *guarantee_plain_scene(const struct guarantee *guarantee)
{
    const json_t *plainly = json_object_get(guarantee->scene, "plainly");
    if (!plainly)
        return NULL;
    json_t *scene = json_copy(guarantee->scene), *steps = json_object_get(plainly, "steps");
    const json_t *without = json_object_get(plainly, "without");
    for (size_t i = 0; i < json_array_size(without); i++)
        json_object_del(scene, json_string_value(json_array_get(without, i)));
    if (steps)
        json_object_set(scene, "steps", steps);
    return scene;
}

bool guarantee_is_named(const struct guarantee *guarantee, const char *glob)
{
    return glob_match(glob, guarantee->id) ||
           (guarantee->follows && glob_match(glob, guarantee->follows));
}
