#include "harness/agent/needs.h"

#include <unistd.h>

#include "base/embedded.h"
#include "harness/agent/command_line.h"
#include "harness/agent/session_fixture.h"
#include "harness/world/platform.h"
#include "harness/world/program.h"

static bool is_built_in(const struct cell *cell)
{
    bool built_in = cell && embedded_find(cell->suite->declaration->path);
    for (size_t i = 0; built_in && i < cell->suite->axes->len; i++)
        built_in &=
            embedded_find(axis_value(cell->suite->axes->pdata[i], cell->point.at[i])->file->path) !=
            NULL;
    return built_in;
}

/* A program that the description asks for is the target's need, and not the cell's subject. */
static enum lack lack_of_program(const struct cell *cell, const char *program)
{
    g_autoptr(json_t) own = cell ? cell_scenario(cell, NULL) : NULL;
    g_auto(GStrv) programs = json_to_strv(json_object_get(own, "programs"));
    return is_built_in(cell) && g_strv_contains((const char *const *)programs, program) ? LACK_TOOL
                                                                                        : LACK_HOST;
}

static const char *find_need_of_namespaces(const scenario *scenario)
{
    const char *path;
    json_t *content;
    json_object_foreach (scenario->files, path, content) {
        if (session_fixture_mount_point(path, content))
            return "files in system folders";
    }
    return scenario->host               ? "a simulated host"
           : scenario->needs_namespaces ? "a sandbox with mounts"
                                        : NULL;
}

/* As with programs, what the description asks for is the target's need. */
static char *lack_namespaces(const struct cell *cell, const char *need, enum lack *lack)
{
    g_autoptr(json_t) own = cell ? cell_scenario(cell, NULL) : json_object();
    g_autoptr(scenario) undescribed = scenario_new(own);
    if (is_built_in(cell) && find_need_of_namespaces(undescribed))
        *lack = LACK_NAMESPACES;
    return g_strdup_printf("it needs %s, and " NEEDS_NAMESPACES_REMEDY, need);
}

char *needs_find_lack(const struct cell *cell, const scenario *scenario,
                      const struct session_spec *spec, enum lack *lack)
{
    g_autoptr(GError) unspelled = NULL;
    g_strfreev(command_line_new(spec->program, scenario, driver_for(spec->target, scenario),
                                LAUNCH_AFRESH, &unspelled));
    if (unspelled) {
        *lack = LACK_DESCRIPTION;
        return g_strdup(unspelled->message);
    }
    for (char **program = scenario->programs; *program; program++) {
        if (!program_is_on_path(*program, spec->path)) {
            *lack = lack_of_program(cell, *program);
            return g_strdup_printf("%s is not installed in %s", *program, spec->path);
        }
    }
    enum world_kind kind = world_kind_given(spec->world->kind);
    *lack = LACK_HOST;
    const char *need = kind == WORLD_TRACED ? find_need_of_namespaces(scenario) : NULL;
    if (need)
        return lack_namespaces(cell, need, lack);
    if (scenario->host && kind == WORLD_PLAIN)
        return g_strdup("a bad host can be simulated only in an isolated world");
    if (scenario->unprivileged && kind == WORLD_PLAIN && geteuid() == 0)
        return g_strdup("it needs a user whom the system can refuse, and this is root");
    if (scenario->watches_processes && !platform_adopts_orphans)
        return g_strdup("on this system a process that has left its parent cannot be watched");
    const char *path;
    json_t *content;
    json_object_foreach (scenario->files, path, content) {
        const char *mount_point = session_fixture_mount_point(path, content);
        if (kind == WORLD_PLAIN && (mount_point || g_str_has_prefix(path, "etc/")))
            return g_strdup_printf("it needs files in %s, which only an isolated world can provide",
                                   mount_point ? "system folders" : "/etc");
        if (mount_point && !g_file_test(mount_point, G_FILE_TEST_IS_DIR)) {
            *lack = is_built_in(cell) ? LACK_TOOL : LACK_HOST;
            return g_strdup_printf("there is no folder %s", mount_point);
        }
    }
    return NULL;
}

static void add_absent(json_t *value, const char *path, GPtrArray *absent)
{
    g_auto(GStrv) programs = json_to_strv(json_object_get(value, "programs"));
    for (char **program = programs; *program; program++) {
        if (!program_is_on_path(*program, path) &&
            !g_ptr_array_find_with_equal_func(absent, *program, g_str_equal, NULL))
            g_ptr_array_add(absent, g_strdup(*program));
    }
    const char *key;
    json_t *inner;
    json_object_foreach (value, key, inner)
        add_absent(inner, path, absent);
}

GPtrArray *needs_list_absent(const target *target, const char *path)
{
    GPtrArray *absent = g_ptr_array_new_with_free_func(g_free);
    add_absent(target->description, path, absent);
    return absent;
}
