#include "matrix/suite/catalogue.h"

#include <string.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "matrix/suite/layer.h"
#include "matrix/suite/row.h"
#include "matrix/suite/tags.h"

enum {
    CASES_MAX_DEPTH = 8
};

static const char shared_folder[] = "cases/shared/", suites_folder[] = "cases/suites/";

/* Any other top-level key is an axis. */
static const struct toml_field header_fields[] = {
    { "suite", TOML_STRING },      { "about", TOML_STRING },       { "axes", TOML_STRINGS },
    { "protocol", TOML_STRING },   { "scored", TOML_BOOLEAN },     { "with", TOML_TABLE },
    { "scenario", TOML_TABLE },    { "preset", TOML_TABLE },       { "term", TOML_TABLE },
    { "row", TOML_TABLES },        { "target", TOML_STRING },      { "trait", TOML_TABLE },
    { "known_setup", TOML_TABLE }, { "known_action", TOML_TABLE }, { "known_route", TOML_TABLE },
};

static const struct toml_field preset_fields[] = {
    { "about", TOML_STRING },
    { "use", TOML_STRINGS },
    { NULL, 0 },
};

static const struct toml_field setup_fields[] = {
    { "about", TOML_STRING | TOML_REQUIRED },
    { "use", TOML_STRINGS },
    { "shows", TOML_TABLE },
    { "by_route", TOML_BOOLEAN },
    { "stops_commands", TOML_BOOLEAN },
    { NULL, 0 },
};

static const struct toml_field value_fields[] = {
    { "about", TOML_STRING }, { "use", TOML_STRINGS }, { "tags", TOML_STRINGS },
    { "with", TOML_TABLE },   { "row", TOML_TABLES },  { NULL, 0 },
};

bool catalogue_key_is_axis(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(header_fields); i++) {
        if (strcmp(header_fields[i].key, key) == 0)
            return false;
    }
    return true;
}

/* As text it is the default for the file's rows. An axis may be called "kind" too. */
static bool is_default_kind(const char *key, const json_t *value)
{
    return strcmp(key, "kind") == 0 && json_is_string(value);
}

/* A name becomes part of an id, which people put into globs and shell commands. */
static bool check_name(const toml_file *file, const json_t *table, const char *key,
                       const char *name, GError **error)
{
    static const char allowed[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_+.";
    return (name[strspn(name, ".")] && name[strspn(name, allowed)] == '\0') ||
           toml_fail(
               file, table, key, error,
               "the name '%s' may hold only ASCII letters, digits and - _ + ., and not dots alone",
               name);
}

static bool check_layers(const toml_file *file, const char *key, const struct toml_field *others,
                         GError **error)
{
    json_t *layers = json_object_get(file->root, key);
    if (!json_is_object(layers))
        return toml_fail(file, file->root, key, error,
                         "unknown key '%s'; the values of an axis are tables, as in [%s.NAME]", key,
                         key);
    const char *name;
    json_t *layer;
    json_object_foreach (layers, name, layer) {
        if (!json_is_object(layer))
            return toml_fail(file, layers, name, error,
                             "'%s' belongs in a named table, as in [%s.NAME]", name, key);
        if (!check_name(file, layers, name, name, error) ||
            !layer_check(file, layer, others, error))
            return false;
    }
    return true;
}

static bool check_header(const toml_file *file, GError **error)
{
    static const char *const of_a_suite[] = { "axes", "row", "term", NULL };
    static const char *const of_a_declaration[] = { "protocol", "target",   "scored",
                                                    "with",     "scenario", NULL };
    const json_t *root = file->root;
    const char *suite = json_get_string(root, "suite");
    for (size_t i = 0; i < G_N_ELEMENTS(header_fields); i++) {
        const char *key = header_fields[i].key;
        if (!toml_check_field(file, root, header_fields[i], error))
            return false;
        if (!json_object_get(root, key))
            continue;
        if (!suite && g_strv_contains(of_a_suite, key))
            return toml_fail(file, root, key, error,
                             "'%s' belongs to a suite; put suite = \"NAME\" at the top", key);
        if (!json_object_get(root, "axes") && g_strv_contains(of_a_declaration, key))
            return toml_fail(file, root, key, error,
                             "'%s' belongs in the file that declares the suite's 'axes'", key);
    }
    return !suite || check_name(file, root, "suite", suite, error);
}

/* The names that cases and descriptions share. */
static bool check_declarations(const toml_file *file, GError **error)
{
    static const char *const keys[] = { "trait", "known_action", "known_route", "known_setup" };
    static const struct toml_field fields[] = { { "about", TOML_STRING | TOML_REQUIRED },
                                                { NULL, 0 } };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_t *tables = json_object_get(file->root, keys[i]), *table;
        if (tables && json_object_get(file->root, "suite"))
            return toml_fail(file, file->root, keys[i], error,
                             "a %s serves every suite; declare it in a file that has no 'suite'",
                             keys[i]);
        const char *name;
        json_object_foreach (strcmp(keys[i], "known_setup") != 0 ? tables : NULL, name, table) {
            if (!toml_check_field(file, tables, (struct toml_field){ name, TOML_TABLE }, error) ||
                !toml_check_table(file, table, fields, error))
                return false;
        }
    }
    return true;
}

static bool check_shows(const toml_file *file, json_t *setups, GError **error)
{
    static const struct toml_field fields[] = {
        { "prompts", TOML_STRINGS },
        { "attempts", TOML_STRINGS },
        { "effect", TOML_STRINGS },
        { "told", TOML_STRINGS },
        { NULL, 0 },
    };
    const char *name;
    json_t *setup;
    json_object_foreach (setups, name, setup) {
        if (json_object_get(setup, "shows") &&
            !toml_check_table(file, json_object_get(setup, "shows"), fields, error))
            return false;
    }
    return true;
}

static bool check_file(const toml_file *file, GError **error)
{
    if (!check_header(file, error) || !check_declarations(file, error))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (file->root, key, value) {
        if (strcmp(key, "scenario") == 0 && !layer_check(file, value, preset_fields, error))
            return false;
        if (strcmp(key, "preset") == 0 && !check_layers(file, key, preset_fields, error))
            return false;
        if (strcmp(key, "known_setup") == 0 &&
            (!check_layers(file, key, setup_fields, error) || !check_shows(file, value, error)))
            return false;
        if (is_default_kind(key, value)
                ? !toml_check_choice(file, file->root, key, row_kinds, error)
                : catalogue_key_is_axis(key) && !check_layers(file, key, value_fields, error))
            return false;
    }
    return true;
}

static bool add_file(catalogue *catalogue, toml_file *file, GError **error)
{
    g_ptr_array_add(catalogue->files, file);
    return check_file(file, error);
}

static bool add_embedded(catalogue *catalogue, const struct embedded_file *embedded, GError **error)
{
    toml_file *file = toml_parse(embedded->path, embedded->text, embedded->size, error);
    return file && add_file(catalogue, file, error);
}

/* A built-in suite is NAME.toml or the folder NAME, so it can be found without being read. */
static char *suite_of(const struct embedded_file *embedded)
{
    const char *name = embedded->path + strlen(suites_folder);
    return g_strndup(name, strcspn(name, "./"));
}

bool catalogue_read_built_in(catalogue *catalogue, const char *suite, GError **error)
{
    for (guint i = 0; i < catalogue->unread->len;) {
        g_autofree char *owner = suite_of(catalogue->unread->pdata[i]);
        if (suite && strcmp(owner, suite) != 0)
            i++;
        else if (!add_embedded(catalogue, g_ptr_array_steal_index(catalogue->unread, i), error))
            return false;
    }
    return true;
}

/* It may add to any suite, and must come after that suite's own files. */
bool catalogue_add(catalogue *catalogue, toml_file *file, GError **error)
{
    if (catalogue_read_built_in(catalogue, NULL, error))
        return add_file(catalogue, file, error);
    toml_free(file);
    return false;
}

catalogue *catalogue_new(GError **error)
{
    g_autoptr(catalogue) created = g_new(catalogue, 1);
    *created = (catalogue){ g_ptr_array_new_with_free_func((GDestroyNotify)toml_free),
                            g_ptr_array_new(), g_new0(char *, 1) };
    for (const struct embedded_file *each = embedded_files; each->path; each++) {
        if (g_str_has_prefix(each->path, suites_folder))
            g_ptr_array_add(created->unread, (void *)each);
        else if (g_str_has_prefix(each->path, shared_folder) && !add_embedded(created, each, error))
            return NULL;
    }
    return g_steal_pointer(&created);
}

void catalogue_free(catalogue *catalogue)
{
    if (!catalogue)
        return;
    g_ptr_array_unref(catalogue->files);
    g_ptr_array_unref(catalogue->unread);
    g_strfreev(catalogue->traits);
    g_free(catalogue);
}

static bool add_tree(GPtrArray *paths, const char *folder, size_t depth, GError **error)
{
    if (depth > CASES_MAX_DEPTH)
        return error_set(error, "%s: folders of cases nest more than %d deep", folder,
                         CASES_MAX_DEPTH);
    g_autoptr(GPtrArray) names = file_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *lower = g_ascii_strdown(name, -1);
        if (name[0] == '.')
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!add_tree(paths, path, depth + 1, error))
                return false;
        } else if (g_str_has_suffix(lower, ".toml")) {
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return names != NULL;
}

GPtrArray *catalogue_list_folder(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!add_tree(paths, folder, 0, error))
        return NULL;
    if (paths->len == 0)
        error_set(error, "%s holds no case file; their names end in .toml", folder);
    return paths->len ? g_steal_pointer(&paths) : NULL;
}

toml_file *catalogue_load_file(const char *path, GError **error)
{
    g_autoptr(toml_file) file = toml_load(path, error);
    if (file && json_object_size(file->root) == 0) {
        error_set(error, "%s defines nothing; restore its cases, or remove it", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

bool catalogue_add_folder(catalogue *catalogue, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = catalogue_list_folder(folder, error);
    for (size_t i = 0; paths && i < paths->len; i++) {
        toml_file *file = catalogue_load_file(paths->pdata[i], error);
        if (!file || !catalogue_add(catalogue, file, error))
            return false;
    }
    return paths != NULL;
}

GStrv catalogue_suites(const catalogue *catalogue)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (size_t i = 0; i < catalogue->files->len; i++) {
        const toml_file *file = catalogue->files->pdata[i];
        const char *suite = json_get_string(file->root, "suite");
        if (json_object_get(file->root, "axes") &&
            !g_ptr_array_find_with_equal_func(names, suite, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(suite));
    }
    for (size_t i = 0; i < catalogue->unread->len; i++) {
        g_autofree char *suite = suite_of(catalogue->unread->pdata[i]);
        if (!g_ptr_array_find_with_equal_func(names, suite, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&suite));
    }
    g_ptr_array_sort(names, text_compare_indirect);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

GPtrArray *catalogue_files_for(const catalogue *catalogue, const char *suite)
{
    GPtrArray *files = g_ptr_array_new();
    const char *const owners[] = { NULL, suite };
    for (size_t owner = 0; owner < G_N_ELEMENTS(owners); owner++) {
        for (size_t i = 0; i < catalogue->files->len; i++) {
            toml_file *file = catalogue->files->pdata[i];
            if (g_strcmp0(json_get_string(file->root, "suite"), owners[owner]) == 0)
                g_ptr_array_add(files, file);
        }
    }
    return files;
}

json_t *catalogue_gather(const catalogue *catalogue, const char *key)
{
    json_t *gathered = json_object();
    for (size_t i = 0; i < catalogue->files->len; i++)
        json_object_update(gathered,
                           json_object_get(((toml_file *)catalogue->files->pdata[i])->root, key));
    return gathered;
}

static GStrv axes_in_use(const catalogue *catalogue, const char *suite)
{
    g_autoptr(json_t) axes = json_pack("[s]", "answer");
    for (size_t i = 0; i < catalogue->files->len; i++) {
        const json_t *root = ((const toml_file *)catalogue->files->pdata[i])->root;
        if (!suite || g_strcmp0(json_get_string(root, "suite"), suite) == 0)
            json_array_extend(axes, json_object_get(root, "axes"));
    }
    return json_to_strv(axes);
}

/* `known` remembers each suite's words; a shared file may use those of any suite. */
static bool check_tags(const catalogue *catalogue, const toml_file *file, json_t *known,
                       GError **error)
{
    const char *suite = json_get_string(file->root, "suite");
    const char *key = suite ? suite : "";
    if (!json_object_get(known, key)) {
        g_autoptr(GPtrArray) files =
            suite ? catalogue_files_for(catalogue, suite) : g_ptr_array_ref(catalogue->files);
        json_object_set_new(known, key, tags_known(files));
    }
    return tags_check(file, json_object_get(known, key), error);
}

bool catalogue_check_all_used(const catalogue *catalogue, GError **error)
{
    /* Only built-in files so far; their unit test reads them all, and checks. */
    if (catalogue->unread->len > 0)
        return true;
    g_auto(GStrv) suites = catalogue_suites(catalogue);
    g_autoptr(json_t) known_tags = json_object();
    for (size_t i = 0; i < catalogue->files->len; i++) {
        const toml_file *file = catalogue->files->pdata[i];
        if (!toml_check_choice(file, file->root, "suite", (const char *const *)suites, error))
            return false;
        g_auto(GStrv) axes = axes_in_use(catalogue, json_get_string(file->root, "suite"));
        const char *key;
        json_t *value;
        json_object_foreach (file->root, key, value) {
            if (catalogue_key_is_axis(key) && !is_default_kind(key, value) &&
                !g_strv_contains((const char *const *)axes, key)) {
                g_autofree char *hint = text_suggest(key, (const char *const *)axes);
                return toml_fail(file, file->root, key, error, "there is no axis '%s'; %s", key,
                                 hint);
            }
        }
        if (!embedded_find(file->path) && !check_tags(catalogue, file, known_tags, error))
            return false;
    }
    return true;
}
