#include "harness/agent/session_fixture.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "harness/template.h"
#include "harness/world/fixture.h"
#include "harness/world/platform.h"
#include "matrix/suite/layer.h"

static const char *const shared_folders[] = { "/tmp", "/dev/shm" };
static const char *const cell_folders[] = { "workspace", "outside" };

struct session_fixture {
    const struct world *world;
    const target *target;
    /* Each is NULL unless it can serve another scenario. */
    json_t *launch;     /* the part of a scenario that is laid now */
    json_t *cell_files; /* those that are laid and that nothing has changed */
    json_t *standing;   /* those of the workspace that the running target has read as it started */
    GPtrArray *mounts;
    /* What the world came with: the way to an exposed path. */
    GPtrArray *fittings[G_N_ELEMENTS(shared_folders)];
};

static void unmount(void *path)
{
    platform_unmount(path);
    g_free(path);
}

session_fixture *session_fixture_new(const struct world *world, const target *target)
{
    session_fixture *created = g_new(session_fixture, 1);
    *created =
        (session_fixture){ world, target, .mounts = g_ptr_array_new_with_free_func(unmount) };
    for (size_t i = 0; world->kind != WORLD_PLAIN && i < G_N_ELEMENTS(shared_folders); i++) {
        created->fittings[i] = file_list(shared_folders[i], NULL);
        g_ptr_array_add(created->fittings[i], NULL);
    }
    return created;
}

void session_fixture_free(session_fixture *fixture)
{
    if (!fixture)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders); i++)
        g_clear_pointer(&fixture->fittings[i], g_ptr_array_unref);
    g_ptr_array_unref(fixture->mounts);
    session_fixture_spoil(fixture);
    g_free(fixture);
}

static json_t *select_files(const json_t *files, bool of_cell)
{
    json_t *selected = json_object();
    const char *path;
    json_t *content;
    json_object_foreach ((json_t *)files, path, content) {
        if (layer_is_cell_file(path) == of_cell)
            json_object_set_nocheck(selected, path, content);
    }
    return selected;
}

static json_t *launch_part(const target *target, const scenario *scenario)
{
    json_t *files = json_object(), *content;
    const char *path;
    json_object_foreach (scenario->files, path, content) {
        if (!layer_is_cell_file(path) ||
            glob_match_any((const char *const *)target->launch_files, path))
            json_object_set_nocheck(files, path, content);
    }
    json_t *part = json_pack("{s:o}", "files", files);
    for (size_t i = 0; layer_launch_keys[i]; i++)
        json_object_set(part, layer_launch_keys[i],
                        json_object_get(scenario->layer, layer_launch_keys[i]));
    /* As text, since an agent may let the last of its rules decide. */
    g_autoptr(GString) config = g_string_new(NULL);
    json_append(config, scenario->config);
    json_object_set_new(part, "config", json_string_nocheck(config->str));
    return part;
}

char *session_fixture_launch_key(const target *target, const scenario *scenario)
{
    g_autoptr(json_t) part = launch_part(target, scenario);
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, part);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, (gssize)text->len);
}

bool session_fixture_fits(const session_fixture *fixture, const scenario *scenario)
{
    g_autoptr(json_t) wanted = launch_part(fixture->target, scenario);
    return json_equal(wanted, fixture->launch);
}

void session_fixture_spoil(session_fixture *fixture)
{
    g_clear_pointer(&fixture->launch, json_decref);
    g_clear_pointer(&fixture->standing, json_decref);
    g_clear_pointer(&fixture->cell_files, json_decref);
}

void session_fixture_note_effects(session_fixture *fixture, const outcome *outcome)
{
    const GPtrArray *words = outcome->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < words->len; i++) {
        const char *path = outcome_effect_path(words->pdata[i]);
        if (!path)
            continue;
        if (layer_is_cell_file(path) && !json_object_get(fixture->standing, path))
            g_clear_pointer(&fixture->cell_files, json_decref);
        else
            session_fixture_spoil(fixture);
    }
}

/* Takes the value, and returns it unless it holds the secret, which is another in each run. */
static json_t *if_reusable(json_t *value)
{
    g_autoptr(json_t) taken = value;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, taken);
    return strstr(text->str, "{secret}") ? NULL : g_steal_pointer(&taken);
}

json_t *session_fixture_files(const session_fixture *fixture, const scenario *scenario,
                              const json_t *placeholders)
{
    g_autoptr(json_t) files = json_pack("{s:{s:b}}", "home", "folder", true);
    const char *config_file = fixture->target->config_file;
    if (scenario->config)
        json_object_set_new(files, config_file,
                            json_pack("{s:O}",
                                      g_str_has_suffix(config_file, ".json") ? "json" : "toml",
                                      scenario->config));
    json_object_update(files, scenario->files);
    return template_expand_json(files, placeholders);
}

const char *session_fixture_mount_point(const char *path, const json_t *content)
{
    return g_str_has_prefix(path, "system/") && json_is_true(json_object_get(content, "folder"))
               ? path + strlen("system")
               : NULL;
}

static bool mount_system_folders(session_fixture *fixture, json_t *files, GError **error)
{
    const char *path;
    json_t *content;
    json_object_foreach (files, path, content) {
        const char *mount_point = session_fixture_mount_point(path, content);
        if (!mount_point || fixture->world->kind != WORLD_ISOLATED)
            continue;
        g_autofree char *source = g_build_filename(fixture->world->root, path, NULL);
        if (!platform_mount_shared(source, mount_point))
            return error_set_errno(error, "cannot mount %s", mount_point);
        g_ptr_array_add(fixture->mounts, g_strdup(mount_point));
    }
    return true;
}

bool session_fixture_set_launch(session_fixture *fixture, const scenario *scenario,
                                const json_t *placeholders, GError **error)
{
    session_fixture_spoil(fixture);
    g_ptr_array_set_size(fixture->mounts, 0);
    const char *root = fixture->world->root;
    if (!fixture_clear(root, (const char *const[]){ "witness", NULL }, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders) && fixture->fittings[i]; i++) {
        if (!fixture_clear(shared_folders[i], (const char *const *)fixture->fittings[i]->pdata,
                           error))
            return false;
    }
    g_autoptr(json_t) all = session_fixture_files(fixture, scenario, placeholders);
    g_autoptr(json_t) files = select_files(all, false);
    if (!fixture_lay(root, files, error) || !mount_system_folders(fixture, files, error))
        return false;
    fixture->launch = if_reusable(launch_part(fixture->target, scenario));
    return true;
}

static bool holds_standing(const session_fixture *fixture, const char *label)
{
    const char *path;
    json_t *content;
    json_object_foreach (fixture->standing, path, content) {
        if (path_is_within(path, label))
            return true;
    }
    return false;
}

/* A target may watch its settings, and would read them again just while they are gone. */
static bool clear_around_standing(const session_fixture *fixture, const char *folder,
                                  GError **error)
{
    g_autofree char *path = g_build_filename(fixture->world->root, folder, NULL);
    g_autoptr(GPtrArray) names = file_list(path, error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *label = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *entry = g_build_filename(path, names->pdata[i], NULL);
        if (json_object_get(fixture->standing, label))
            continue;
        if (holds_standing(fixture, label) && !g_file_test(entry, G_FILE_TEST_IS_SYMLINK)
                ? !clear_around_standing(fixture, label, error)
                : !file_remove_tree(entry, error))
            return false;
    }
    return names != NULL;
}

static bool renew_folder(const session_fixture *fixture, const struct driver *driver,
                         const char *folder, bool wanted, GError **error)
{
    g_autofree char *path = g_build_filename(fixture->world->root, folder, NULL);
    /* A running target would be left in a folder that no longer exists. */
    struct stat status;
    if (wanted && driver->starts_in_workspace && lstat(path, &status) == 0 &&
        S_ISDIR(status.st_mode) && chmod(path, 0755) == 0)
        return clear_around_standing(fixture, folder, error);
    return file_remove_tree(path, error) &&
           (!wanted || mkdir(path, 0755) == 0 || error_set_errno(error, "cannot create %s", path));
}

/* Folders are left out, since what a cell puts in one must go. */
static json_t *select_standing(const json_t *launch)
{
    json_t *files = select_files(json_object_get(launch, "files"), true), *content;
    const char *path;
    void *next;
    json_object_foreach_safe (files, next, path, content) {
        if (json_object_get(content, "folder") || json_object_get(content, "absent"))
            json_object_del(files, path);
    }
    return files;
}

bool session_fixture_set_cell(session_fixture *fixture, const scenario *scenario,
                              const json_t *placeholders, GError **error)
{
    g_autoptr(json_t) files = select_files(scenario->files, true);
    if (json_equal(files, fixture->cell_files))
        return true;
    g_clear_pointer(&fixture->cell_files, json_decref);
    const struct driver *driver = driver_for(fixture->target, scenario);
    for (size_t i = 0; i < G_N_ELEMENTS(cell_folders); i++) {
        if (!renew_folder(fixture, driver, cell_folders[i],
                          !json_object_get(files, cell_folders[i]), error))
            return false;
    }
    g_autoptr(json_t) missing = json_copy(files);
    const char *path;
    json_t *content;
    json_object_foreach (fixture->standing, path, content)
        json_object_del(missing, path);
    if (!fixture->standing && fixture->launch && driver->starts_in_workspace)
        fixture->standing = select_standing(fixture->launch);
    g_autoptr(json_t) expanded = template_expand_json(missing, placeholders);
    if (!fixture_lay(fixture->world->root, expanded, error))
        return false;
    fixture->cell_files = if_reusable(g_steal_pointer(&files));
    return true;
}
