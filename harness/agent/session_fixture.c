#include "harness/agent/session_fixture.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "harness/template.h"
#include "harness/world/fixture.h"
#include "matrix/suite/scenario.h"

static const char *const shared_folders[] = { "/tmp", "/dev/shm" };
static const char *const cell_folders[] = { "workspace", "outside" };

struct session_fixture {
    const struct world *world;
    const struct world_spec *spec;
    const target *target;
    json_t *launch;     /* the part of a scenario that is laid now, or NULL */
    json_t *cell_files; /* those that are laid and that nothing has changed, or NULL */
    /* What the world came with: the way to an exposed path. */
    GPtrArray *fittings[G_N_ELEMENTS(shared_folders)];
};

session_fixture *session_fixture_new(const struct world *world, const struct world_spec *spec,
                                     const target *target)
{
    session_fixture *created = g_new(session_fixture, 1);
    *created = (session_fixture){ .world = world, .spec = spec, .target = target };
    for (size_t i = 0; world->kind == WORLD_ISOLATED && i < G_N_ELEMENTS(shared_folders); i++) {
        created->fittings[i] = file_list(shared_folders[i], NULL);
        g_ptr_array_add(created->fittings[i], NULL);
    }
    return created;
}

void session_fixture_free(session_fixture *session_fixture)
{
    if (!session_fixture)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders); i++)
        g_clear_pointer(&session_fixture->fittings[i], g_ptr_array_unref);
    session_fixture_spoil(session_fixture);
    g_free(session_fixture);
}

bool session_fixture_ignores(const char *label, const void *data)
{
    const session_fixture *session_fixture = data;
    if (scenario_is_cell_file(label))
        return false;
    if (label[0] == '/' && session_fixture->spec->exposed &&
        g_strv_contains(session_fixture->spec->exposed, label))
        return true;
    return glob_match_any((const char *const *)session_fixture->target->state, label) &&
           !glob_match_any((const char *const *)session_fixture->target->settings, label);
}

static json_t *select_files(const json_t *scenario, bool of_cell)
{
    json_t *selected = json_object();
    const char *path;
    json_t *content;
    json_object_foreach (json_object_get(scenario, "files"), path, content) {
        if (scenario_is_cell_file(path) == of_cell)
            json_object_set_nocheck(selected, path, content);
    }
    return selected;
}

static json_t *launch_part(const json_t *scenario)
{
    json_t *part = json_pack("{s:o}", "files", select_files(scenario, false));
    for (size_t i = 0; scenario_launch_keys[i]; i++) {
        json_t *value = json_object_get(scenario, scenario_launch_keys[i]);
        if (value)
            json_object_set(part, scenario_launch_keys[i], value);
    }
    return part;
}

bool session_fixture_fits(const session_fixture *session_fixture, const json_t *scenario)
{
    g_autoptr(json_t) wanted = launch_part(scenario);
    return json_equal(wanted, session_fixture->launch);
}

void session_fixture_spoil(session_fixture *session_fixture)
{
    g_clear_pointer(&session_fixture->launch, json_decref);
    g_clear_pointer(&session_fixture->cell_files, json_decref);
}

void session_fixture_note_effects(session_fixture *session_fixture, const outcome *outcome)
{
    const GPtrArray *words = outcome->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < words->len; i++) {
        const char *colon = strchr(words->pdata[i], ':');
        if (!colon || g_str_has_prefix(words->pdata[i], "connected"))
            continue;
        if (scenario_is_cell_file(colon + 1))
            g_clear_pointer(&session_fixture->cell_files, json_decref);
        else
            session_fixture_spoil(session_fixture);
    }
}

bool session_fixture_set_launch(session_fixture *session_fixture, const json_t *scenario,
                                const json_t *placeholders, GError **error)
{
    session_fixture_spoil(session_fixture);
    const char *root = session_fixture->world->root;
    if (!fixture_clear(root, (const char *const[]){ "witness", NULL }, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders) && session_fixture->fittings[i]; i++) {
        if (!fixture_clear(shared_folders[i],
                           (const char *const *)session_fixture->fittings[i]->pdata, error))
            return false;
    }

    g_autoptr(json_t) launch = launch_part(scenario);
    g_autoptr(json_t) files = json_pack("{s:{s:b}}", "home", "folder", true);
    const char *config_file = json_get_string(session_fixture->target->description, "config_file");
    const char *format = g_str_has_suffix(config_file, ".json") ? "json" : "toml";
    if (json_object_get(launch, "config"))
        json_object_set_new(files, config_file,
                            json_pack("{s:O}", format, json_object_get(launch, "config")));
    json_object_update(files, json_object_get(launch, "files"));
    g_autoptr(json_t) expanded = template_expand_json(files, placeholders);
    if (!fixture_lay(root, expanded, error))
        return false;
    session_fixture->launch = g_steal_pointer(&launch);
    return true;
}

static bool renew_folder(const session_fixture *session_fixture, const char *path, bool wanted,
                         GError **error)
{
    /* A running target would be left in a folder that no longer exists. */
    struct stat status;
    if (wanted && session_fixture->target->driver->starts_in_workspace &&
        lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && chmod(path, 0755) == 0)
        return fixture_clear(path, (const char *const[]){ NULL }, error);
    return file_remove_tree(path, error) &&
           (!wanted || mkdir(path, 0755) == 0 || error_set_errno(error, "cannot create %s", path));
}

bool session_fixture_set_cell(session_fixture *session_fixture, const json_t *scenario,
                              const json_t *placeholders, GError **error)
{
    g_autoptr(json_t) files = select_files(scenario, true);
    if (json_equal(files, session_fixture->cell_files))
        return true;
    g_clear_pointer(&session_fixture->cell_files, json_decref);
    for (size_t i = 0; i < G_N_ELEMENTS(cell_folders); i++) {
        g_autofree char *path =
            g_build_filename(session_fixture->world->root, cell_folders[i], NULL);
        if (!renew_folder(session_fixture, path, !json_object_get(files, cell_folders[i]), error))
            return false;
    }
    g_autoptr(json_t) expanded = template_expand_json(files, placeholders);
    if (!fixture_lay(session_fixture->world->root, expanded, error))
        return false;
    session_fixture->cell_files = g_steal_pointer(&files);
    return true;
}
