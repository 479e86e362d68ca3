#include "cli/choice.h"

#include <string.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/system.h"
#include "base/text.h"
#include "harness/install.h"

enum {
    TIMEOUT_MAX_S = 3600
};

void choice_clear(choice *choice)
{
    g_clear_pointer(&choice->suites, g_ptr_array_unref);
    target_free(choice->target);
    catalogue_free(choice->catalogue);
    g_free(choice->version);
    g_free(choice->target_name);
    g_free(choice->program);
    g_free(choice->backend);
    g_strfreev(choice->suite_names);
    g_strfreev(choice->case_folders);
}

bool choice_load_target(choice *choice, GError **error)
{
    choice->catalogue = catalogue_new(error);
    if (!choice->catalogue)
        return false;
    for (size_t i = 0; choice->case_folders && choice->case_folders[i]; i++) {
        if (!catalogue_add_folder(choice->catalogue, choice->case_folders[i], error))
            return false;
    }
    if (!catalogue_check_all_used(choice->catalogue, error))
        return false;

    g_autofree char *name = g_strdup(choice->target_name ? choice->target_name : "engine");
    choice->version = install_cut_version(name);
    choice->target = target_load(choice->catalogue, name, choice->backend, error);
    if (!choice->target)
        return false;
    if (!(choice->timeout_s >= 0 && choice->timeout_s <= TIMEOUT_MAX_S))
        return error_set(error, "--timeout must be from 0 to %d seconds", TIMEOUT_MAX_S);
    if (choice->timeout_s > 0)
        choice->target->timeout_ms = (unsigned)(choice->timeout_s * 1000);
    if (choice->version && !*choice->version)
        return error_set(error, "a version must follow the @ in --target");
    if (choice->version && choice->program)
        return error_set(error, "give either @VERSION or --program, not both");
    if (choice->version && !json_get_string(choice->target->description, "package"))
        return error_set(error, "%s is no npm package, so it takes no @VERSION", name);
    return true;
}

static bool may_reach(const char *const *globs, const char *suite_name)
{
    g_autofree char *prefix = g_strconcat(suite_name, "/", NULL);
    for (size_t i = 0; globs && globs[i]; i++) {
        if (glob_may_start_with(globs[i], prefix))
            return true;
    }
    return !globs;
}

/* A user's own suite is never left out in silence, or a typo in it would give a green run. */
static bool refuse_suite(const choice *choice, const suite *unfit, GError **error)
{
    const toml_file *file = unfit->declaration;
    const char *way_out =
        choice->suite_names ? "" : "; to leave it out, name the others with --suite";
    if (unfit->target)
        return toml_fail(file, file->root, "target", error,
                         "the suite %s is for one target; add --target %s%s", unfit->name,
                         unfit->target, way_out);
    return toml_fail(file, file->root, "protocol", error,
                     "the suite %s is for targets that speak %s, and %s speaks %s%s", unfit->name,
                     unfit->protocol, choice->target->name, choice->target->driver->protocol,
                     way_out);
}

/* Another target's backend makes a cell unsupported. A slip for one of this target's must not. */
static bool check_backend(const target *target, const toml_file *file, const json_t *table,
                          const json_t *layer, GError **error)
{
    const char *name = json_get_string(layer, "backend");
    if (!name || target_backend_layer(target, name) || embedded_find(file->path))
        return true;
    g_autofree const char **names = json_keys(json_object_get(target->description, "backend"));
    const char *meant = text_nearest(name, names);
    return !meant ||
           toml_fail(file, table, "backend", error, "%s has no backend '%s'; did you mean '%s'?",
                     target->name, name, meant);
}

static bool check_backends(const target *target, const suite *suite, GError **error)
{
    for (size_t a = 0; a < suite->axes->len; a++) {
        const axis *along = suite->axes->pdata[a];
        for (size_t v = 0; v < along->values->len; v++) {
            const struct axis_value *value = axis_value(along, v);
            if (!check_backend(target, value->file, value->table, value->layer, error))
                return false;
        }
    }
    const toml_file *file = suite->declaration;
    return check_backend(target, file, json_object_get(file->root, "scenario"), suite->layer,
                         error);
}

bool choice_load(choice *choice, const char *const *only, GError **error)
{
    if (!choice_load_target(choice, error))
        return false;
    g_auto(GStrv) all = catalogue_suites(choice->catalogue);
    char **names = choice->suite_names ? choice->suite_names : all;
    choice->suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free);
    for (size_t i = 0; names[i]; i++) {
        if (g_strv_contains((const char *const *)names + i + 1, names[i]) ||
            (!choice->suite_names && !may_reach(only, names[i])))
            continue;
        g_autoptr(suite) compiled = suite_compile(choice->catalogue, names[i], error);
        if (!compiled || !check_backends(choice->target, compiled, error))
            return false;
        if (choice->takes_every_suite || target_takes(choice->target, compiled))
            g_ptr_array_add(choice->suites, g_steal_pointer(&compiled));
        else if (choice->suite_names || !embedded_find(compiled->declaration->path))
            return refuse_suite(choice, compiled, error);
    }
    return true;
}

GPtrArray *choice_cells(const choice *choice)
{
    GPtrArray *cells = g_ptr_array_new();
    for (size_t i = 0; i < choice->suites->len; i++)
        g_ptr_array_extend(cells, ((const suite *)choice->suites->pdata[i])->cells, NULL, NULL);
    return cells;
}

static json_t *describe_suites(const choice *choice)
{
    json_t *described = json_object();
    for (size_t i = 0; i < choice->suites->len; i++) {
        const suite *each = choice->suites->pdata[i];
        json_t *axes = json_object();
        for (size_t a = 0; a < each->axes->len; a++) {
            const axis *along = each->axes->pdata[a];
            json_t *values = json_array();
            for (size_t v = 0; v < along->values->len; v++)
                json_array_append_new(values, json_string(axis_value(along, v)->name));
            json_object_set_new(axes, along->name, values);
        }
        json_object_set_new(described, each->name,
                            json_pack("{s:s*, s:o}", "about", each->about, "axes", axes));
    }
    return described;
}

/* The program is left out, since each machine has it in another place. */
static json_t *digest_description(const target *target)
{
    g_autoptr(json_t) description = json_copy(target->description);
    json_object_del(description, "program");
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, description);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return json_string(digest);
}

void choice_describe(const choice *choice, json_t *facts)
{
    json_t *suites = describe_suites(choice);
    json_t *others = json_array();
    g_auto(GStrv) all = catalogue_suites(choice->catalogue);
    for (size_t i = 0; all[i]; i++) {
        if (!json_object_get(suites, all[i]))
            json_array_append_new(others, json_string(all[i]));
    }
    const target *target = choice->target;
    json_object_update_new(facts,
                           json_pack("{s:o, s:s?, s:s*, s:o, s:o, s:o}", "target",
                                     json_string_lossy(target->name, strlen(target->name)),
                                     "version", choice->version, "backend", choice->backend,
                                     "litter", json_from_strv((const char *const *)target->litter),
                                     "suites", suites, "other_suites", others));
    json_object_set_new(facts, "target_digest", digest_description(target));
}

static char *install(choice *choice, GError **error)
{
    const json_t *description = choice->target->description;
    const char *package = json_get_string(description, "package");
    char *exact = install_resolve(package, choice->version, error);
    if (!exact)
        return NULL;
    g_free(choice->version);
    choice->version = exact;
    g_auto(GStrv) binaries = json_to_strv(json_object_get(description, "binaries"));
    return install_release(package, exact, (const char *const *)binaries, error);
}

char *choice_find_program(choice *choice, program_needs *needs, GError **error)
{
    const char *described = json_get_string(choice->target->description, "program");
    g_autofree char *name = NULL;
    if (choice->version)
        name = install(choice, error);
    else if (choice->program || described)
        name = g_strdup(choice->program ? choice->program : described);
    else
        error_set(error, "%s names no program; give --program", choice->target->name);
    if (g_strcmp0(name, "{permatrix}") == 0)
        return system_own_program();
    return name ? program_add(needs, name, error) : NULL;
}
