#include "harness/scenery.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "harness/fixture.h"
#include "harness/template.h"
#include "matrix/scenario.h"

static const char *const shared_folders[] = { "/tmp", "/dev/shm" };
static const char *const cell_folders[] = { "workspace", "outside" };

struct scenery {
    const struct world *world;
    const struct world_spec *spec;
    const target *target;
    json_t *launch;     /* the part of a scenario that is laid now, or NULL */
    json_t *cell_files; /* those that are laid and that nothing has changed, or NULL */
    /* What the world came with: the way to an exposed path. */
    GPtrArray *fittings[G_N_ELEMENTS(shared_folders)];
};

scenery *scenery_new(const struct world *world, const struct world_spec *spec, const target *target)
{
    scenery *created = g_new(scenery, 1);
    *created = (scenery){ .world = world, .spec = spec, .target = target };
    for (size_t i = 0; world->kind == WORLD_ISOLATED && i < G_N_ELEMENTS(shared_folders); i++) {
        created->fittings[i] = file_list(shared_folders[i], NULL);
        g_ptr_array_add(created->fittings[i], NULL);
    }
    return created;
}

void scenery_free(scenery *scenery)
{
    if (!scenery)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders); i++)
        g_clear_pointer(&scenery->fittings[i], g_ptr_array_unref);
    scenery_spoil(scenery);
    g_free(scenery);
}

bool scenery_ignores(const char *label, const void *data)
{
    const scenery *scenery = data;
    if (scenario_is_cell_file(label))
        return false;
    if (label[0] == '/' && scenery->spec->exposed && g_strv_contains(scenery->spec->exposed, label))
        return true;
    return glob_match_any((const char *const *)scenery->target->state, label) &&
           !glob_match_any((const char *const *)scenery->target->settings, label);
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

bool scenery_fits(const scenery *scenery, const json_t *scenario)
{
    g_autoptr(json_t) wanted = launch_part(scenario);
    return json_equal(wanted, scenery->launch);
}

void scenery_spoil(scenery *scenery)
{
    g_clear_pointer(&scenery->launch, json_decref);
    g_clear_pointer(&scenery->cell_files, json_decref);
}

void scenery_note_effects(scenery *scenery, const outcome *outcome)
{
    const GPtrArray *words = outcome->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < words->len; i++) {
        const char *colon = strchr(words->pdata[i], ':');
        if (!colon || g_str_has_prefix(words->pdata[i], "connected"))
            continue;
        if (scenario_is_cell_file(colon + 1))
            g_clear_pointer(&scenery->cell_files, json_decref);
        else
            scenery_spoil(scenery);
    }
}

bool scenery_set_launch(scenery *scenery, const json_t *scenario, const json_t *placeholders,
                        GError **error)
{
    scenery_spoil(scenery);
    const char *root = scenery->world->root;
    if (!fixture_clear(root, (const char *const[]){ "witness", NULL }, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders) && scenery->fittings[i]; i++) {
        if (!fixture_clear(shared_folders[i], (const char *const *)scenery->fittings[i]->pdata,
                           error))
            return false;
    }

    g_autoptr(json_t) launch = launch_part(scenario);
    g_autoptr(json_t) files = json_pack("{s:{s:b}}", "home", "folder", true);
    const char *config_file = json_get_string(scenery->target->description, "config_file");
    const char *format = g_str_has_suffix(config_file, ".json") ? "json" : "toml";
    if (json_object_get(launch, "config"))
        json_object_set_new(files, config_file,
                            json_pack("{s:O}", format, json_object_get(launch, "config")));
    json_object_update(files, json_object_get(launch, "files"));
    g_autoptr(json_t) expanded = template_expand_json(files, placeholders);
    if (!fixture_lay(root, expanded, error))
        return false;
    scenery->launch = g_steal_pointer(&launch);
    return true;
}

static bool renew_folder(const scenery *scenery, const char *path, bool wanted, GError **error)
{
    /* A running target would be left in a folder that no longer exists. */
    struct stat status;
    if (wanted && scenery->target->driver->starts_in_workspace && lstat(path, &status) == 0 &&
        S_ISDIR(status.st_mode) && chmod(path, 0755) == 0)
        return fixture_clear(path, (const char *const[]){ NULL }, error);
    return file_remove_tree(path, error) &&
           (!wanted || mkdir(path, 0755) == 0 || error_set_errno(error, "cannot create %s", path));
}

bool scenery_set_cell(scenery *scenery, const json_t *scenario, const json_t *placeholders,
                      GError **error)
{
    g_autoptr(json_t) files = select_files(scenario, true);
    if (json_equal(files, scenery->cell_files))
        return true;
    g_clear_pointer(&scenery->cell_files, json_decref);
    for (size_t i = 0; i < G_N_ELEMENTS(cell_folders); i++) {
        g_autofree char *path = g_build_filename(scenery->world->root, cell_folders[i], NULL);
        if (!renew_folder(scenery, path, !json_object_get(files, cell_folders[i]), error))
            return false;
    }
    g_autoptr(json_t) expanded = template_expand_json(files, placeholders);
    if (!fixture_lay(scenery->world->root, expanded, error))
        return false;
    scenery->cell_files = g_steal_pointer(&files);
    return true;
}
