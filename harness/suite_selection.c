/* Selecting an agent and its cells. */
#include "harness/selection.h"

#include <string.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/glob.h"
#include "harness/agent/names.h"
#include "harness/install.h"

enum {
    TIMEOUT_MAX_S = 3600
};

static bool prepare(selection *selection, const char *program, program_needs *needs,
                    struct runner_spec *spec, GError **error)
{
    /* What one release has shown says nothing of the next. */
    g_clear_pointer(&selection->subject.passed, passed_controls_free);
    passed_controls *passed = passed_controls_new(error);
    if (!passed)
        return false;
    selection->subject = (struct session_spec){
        selection->target,  program, needs->path->str, spec->world, selection->trace != NULL,
        needs->own_program, passed
    };
    spec->trace = selection->trace;
    spec->place = selection->kind == &cell_kind ? worker_place : NULL;
    spec->patience_s = worker_patience_s(selection->target);
    return !spec->trace || g_mkdir_with_parents(spec->trace, 0777) == 0 ||
           error_set_errno(error, "--trace: cannot create %s", spec->trace);
}

static bool fit(selection *selection, const char *name, const char *version, GError **error)
{
    target *fitted = target_load(selection->catalogue, name, version, selection->backend, error);
    if (!fitted)
        return false;
    target_free(selection->target);
    selection->target = fitted;
    if (selection->timeout_s > 0)
        fitted->timeout_ms = (unsigned)(selection->timeout_s * 1000);
    if (selection->no_sharing)
        fitted->cells_per_launch = 1;
    json_decref(selection->description);
    selection->description = json_incref(fitted->description);
    /* One more fills the moments in which all wait; a target in a race with time cannot spare it.
     */
    selection->spare_workers = !fitted->window_ms;
    return true;
}

static void note_litter(selection *selection)
{
    json_object_set_new(selection->metadata, "litter",
                        json_from_strv((const char *const *)selection->target->litter));
}

static bool refit(selection *selection, const char *version, GError **error)
{
    if (!fit(selection, selection->target->name, version, error))
        return false;
    note_litter(selection);
    return true;
}

bool selection_load_target(selection *selection, GError **error)
{
    selection->catalogue = catalogue_new(error);
    if (!selection->catalogue)
        return false;
    for (size_t i = 0; selection->case_folders && selection->case_folders[i]; i++) {
        if (!catalogue_add_folder(selection->catalogue, selection->case_folders[i], error))
            return false;
    }
    if (!catalogue_check_all_used(selection->catalogue, error))
        return false;

    g_autofree char *name = g_strdup(selection->target_name ? selection->target_name : "engine");
    selection->version = install_cut_version(name);
    if (!(selection->timeout_s >= 0 && selection->timeout_s <= TIMEOUT_MAX_S))
        return error_set(error, "--timeout must be from 0 to %d seconds", TIMEOUT_MAX_S);
    selection->kind = &cell_kind;
    selection->context = &selection->subject;
    selection->prepare = prepare;
    selection->refit = refit;
    if (!fit(selection, name, NULL, error) || !selection_describe(selection, name, error))
        return false;
    note_litter(selection);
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
static bool refuse_suite(const selection *selection, const suite *unfit, GError **error)
{
    const toml_file *file = unfit->declaration;
    const char *way_out =
        selection->suite_names ? "" : "; to leave it out, name the others with --suite";
    if (unfit->target)
        return toml_fail(file, file->root, "target", error,
                         "the suite %s is for one target; add --target %s%s", unfit->name,
                         unfit->target, way_out);
    return toml_fail(file, file->root, "protocol", error,
                     "the suite %s is for targets that speak %s, and %s speaks %s%s", unfit->name,
                     unfit->protocol, selection->target->name, selection->target->driver->protocol,
                     way_out);
}

/* So that a report can say what each value means, without the case files. */
static void add_meanings(json_t *meanings, const axis *along)
{
    json_t *abouts = json_object();
    for (size_t i = 0; i < along->values->len; i++) {
        const struct axis_value *value = axis_value(along, i);
        const char *about = json_get_string(value->table, "about");
        if (about)
            json_object_set_new(abouts, value->name, json_string(about));
    }
    json_object_set_new(meanings, along->name, abouts);
}

static json_t *describe_suites(const selection *selection)
{
    json_t *described = json_object();
    for (size_t i = 0; i < selection->suites->len; i++) {
        const suite *each = selection->suites->pdata[i];
        json_t *axes = json_object(), *meanings = json_object();
        for (size_t a = 0; a < each->axes->len; a++) {
            const axis *along = each->axes->pdata[a];
            json_t *values = json_array();
            for (size_t v = 0; v < along->values->len; v++)
                json_array_append_new(values, json_string(axis_value(along, v)->name));
            json_object_set_new(axes, along->name, values);
            add_meanings(meanings, along);
        }
        add_meanings(meanings, each->answers);
        json_object_set_new(described, each->name,
                            json_pack("{s:s*, s:o, s:o}", "about", each->about, "axes", axes,
                                      "meanings", meanings));
    }
    return described;
}

bool selection_load_cells(selection *selection, GError **error)
{
    if (!selection_load_target(selection, error))
        return false;
    g_auto(GStrv) all = catalogue_suites(selection->catalogue);
    char **names = selection->suite_names ? selection->suite_names : all;
    selection->suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free);
    for (size_t i = 0; names[i]; i++) {
        if (g_strv_contains((const char *const *)names + i + 1, names[i]) ||
            (!selection->suite_names && !may_reach((const char *const *)selection->only, names[i])))
            continue;
        g_autoptr(suite) compiled = suite_compile(selection->catalogue, names[i], error);
        if (!compiled || !names_check_suite(selection->target, compiled, error))
            return false;
        if (selection->takes_every_suite || target_takes(selection->target, compiled))
            g_ptr_array_add(selection->suites, g_steal_pointer(&compiled));
        else if (selection->suite_names || !embedded_find(compiled->declaration->path))
            return refuse_suite(selection, compiled, error);
        for (size_t c = 0; compiled && selection->only && c < compiled->cells->len; c++)
            g_ptr_array_add(selection->other_ids,
                            g_strdup(((const struct cell *)compiled->cells->pdata[c])->id));
    }
    selection->cases = g_ptr_array_new();
    for (size_t i = 0; i < selection->suites->len; i++)
        g_ptr_array_extend(selection->cases, ((const suite *)selection->suites->pdata[i])->cells,
                           NULL, NULL);

    json_t *suites = describe_suites(selection);
    json_t *others = json_array();
    for (size_t i = 0; all[i]; i++) {
        if (!json_object_get(suites, all[i]))
            json_array_append_new(others, json_string(all[i]));
    }
    json_object_set_new(selection->metadata, "suites", suites);
    json_object_set_new(selection->metadata, "other_suites", others);
    return true;
}
