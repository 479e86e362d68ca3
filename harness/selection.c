#include "harness/selection.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/glob.h"
#include "base/system.h"
#include "harness/install.h"
#include "harness/version.h"

void selection_clear(selection *selection)
{
    g_clear_pointer(&selection->probe.absent_tools, g_ptr_array_unref);
    g_clear_pointer(&selection->probe.probe_program, g_bytes_unref);
    g_clear_pointer(&selection->guarantees, g_ptr_array_unref);
    g_clear_pointer(&selection->cases, g_ptr_array_unref);
    g_clear_pointer(&selection->other_ids, g_ptr_array_unref);
    g_clear_pointer(&selection->suites, g_ptr_array_unref);
    passed_controls_free(selection->subject.passed);
    target_free(selection->target);
    catalogue_free(selection->catalogue);
    json_decref(selection->description);
    json_decref(selection->metadata);
    g_free(selection->version);
    g_free(selection->own_version);
    g_free(selection->target_name);
    g_free(selection->trace);
    g_free(selection->program);
    g_free(selection->backend);
    g_free(selection->sandbox_name);
    g_free(selection->wrap);
    g_free(selection->mode);
    g_free(selection->probe_program);
    g_strfreev(selection->claims);
    g_strfreev(selection->only);
    g_strfreev(selection->suite_names);
    g_strfreev(selection->case_folders);
}

/* The program is left out, since each machine has it in another place. */
static json_t *digest_description(json_t *description)
{
    g_autoptr(json_t) copy = json_copy(description);
    json_object_del(copy, "program");
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, copy);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return json_string(digest);
}

bool selection_describe(selection *selection, const char *name, GError **error)
{
    if (selection->version && !*selection->version)
        return error_set(error, "a version must follow the @ after %s", name);
    if (selection->version && selection->program)
        return error_set(error, "give either @VERSION or --program, not both");
    if (selection->version && !json_get_string(selection->description, "package"))
        return error_set(error, "%s is no npm package, so it takes no @VERSION", name);
    selection->other_ids = g_ptr_array_new_with_free_func(g_free);
    selection->metadata = json_pack(
        "{s:o, s:n, s:s*, s:o}", "target", json_string_lossy(name, strlen(name)), "version",
        "backend", selection->backend, "target_digest", digest_description(selection->description));
    if (selection->only)
        json_object_set_new(selection->metadata, "only",
                            json_from_strv((const char *const *)selection->only));
    return true;
}

static bool choose_release(selection *selection, const char *version, GError **error)
{
    const char *oldest = json_get_string(selection->description, "oldest");
    if (oldest && version_compare(version, oldest) < 0) {
        g_set_error(error, PERMATRIX_ERROR, ENOTSUP,
                    "%s %s is older than %s, the oldest release that its description drives; to "
                    "try it anyway, extend the description with a lower 'oldest'",
                    json_get_string(selection->metadata, "target"), version, oldest);
        return false;
    }
    return !json_object_get(selection->description, "release") ||
           selection->refit(selection, version, error);
}

static char *install(selection *selection, GError **error)
{
    g_autofree char *package = g_strdup(json_get_string(selection->description, "package"));
    char *exact = install_resolve(package, selection->version, error);
    if (!exact)
        return NULL;
    g_free(selection->version);
    selection->version = exact;
    if (!choose_release(selection, exact, error))
        return NULL;
    g_auto(GStrv) binaries = json_to_strv(json_object_get(selection->description, "binaries"));
    return install_release(package, exact, (const char *const *)binaries, error);
}

char *selection_find_program(selection *selection, program_needs *needs, GError **error)
{
    g_autofree char *name =
        selection->version
            ? install(selection, error)
            : g_strdup(selection->program ?: json_get_string(selection->description, "program"));
    if (!name && !selection->version)
        error_set(error, "its description names no program; give --program");
    if (g_strcmp0(name, "{permatrix}") == 0)
        return system_own_program();
    return name ? program_add(needs, name, error) : NULL;
}

bool selection_ask_release(selection *selection, const char *program, const program_needs *needs,
                           enum world_kind kind, GError **error)
{
    const json_t *description = selection->description;
    if (selection->version || selection->own_version || !json_object_get(description, "version") ||
        !(json_object_get(description, "release") || json_object_get(description, "oldest")))
        return true;
    const struct world_spec world = { .kind = kind,
                                      .exposed = (const char *const *)needs->exposed->pdata };
    selection->own_version = version_ask(&world, description, program, needs->path->str);
    return !selection->own_version || choose_release(selection, selection->own_version, error);
}

static bool check_glob(const selection *selection, const char *glob, GError **error)
{
    const GPtrArray *cases = selection->cases;
    for (size_t i = 0; i < cases->len; i++) {
        if (glob_match(glob, selection->kind->id(cases->pdata[i])))
            return true;
    }
    for (size_t i = 0; i < selection->other_ids->len; i++) {
        if (!glob_match(glob, selection->other_ids->pdata[i]))
            continue;
        g_set_error(error, PERMATRIX_ERROR, ENOTSUP,
                    "--only '%s' matches no cell that is for this target and mode, so nothing ran",
                    glob);
        return false;
    }
    return error_set(error,
                     "--only '%s' matches no cell, so nothing ran; a glob must "
                     "cover a whole id%s%s",
                     glob, cases->len ? ", such as " : "",
                     cases->len ? selection->kind->id(cases->pdata[0]) : "");
}

static bool check_choices(const selection *selection, const char *glob, GError **error)
{
    for (const char *list = glob; (list = glob_next_list(list)); list = strchr(list, '}')) {
        g_auto(GStrv) narrower = glob_split_list(glob, list);
        for (size_t i = 0; narrower[i]; i++) {
            if (!check_glob(selection, narrower[i], error))
                return false;
        }
    }
    return true;
}

bool selection_narrow(selection *selection, GError **error)
{
    if (!selection->only)
        return true;
    for (char **glob = selection->only; *glob; glob++) {
        if (!check_glob(selection, *glob, error) || !check_choices(selection, *glob, error))
            return false;
    }
    g_autoptr(GPtrArray) all = selection->cases;
    selection->cases = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++) {
        if (glob_match_any((const char *const *)selection->only,
                           selection->kind->id(all->pdata[i])))
            g_ptr_array_add(selection->cases, all->pdata[i]);
    }
    return true;
}
