#include "harness/agent/needs.h"

#include <unistd.h>

#include "base/embedded.h"
#include "harness/agent/command_line.h"
#include "harness/agent/session_fixture.h"
#include "harness/world/platform.h"
#include "harness/world/program.h"

static bool is_built_in(const struct cell *cell)
{
    bool built_in = embedded_find(cell->suite->declaration->path) != NULL;
    for (size_t i = 0; i < cell->suite->axes->len; i++)
        built_in &=
            embedded_find(axis_value(cell->suite->axes->pdata[i], cell->point.at[i])->file->path) !=
            NULL;
    return built_in;
}

/* A program that the description asks for is the target's need, and not the cell's subject. */
static enum lack lack_of_program(const struct cell *cell, const char *program)
{
    g_autoptr(json_t) own = cell_scenario(cell, NULL);
    g_auto(GStrv) programs = json_to_strv(json_object_get(own, "programs"));
    return is_built_in(cell) && g_strv_contains((const char *const *)programs, program) ? LACK_TOOL
                                                                                        : LACK_HOST;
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
    bool is_isolated = spec->world->kind == WORLD_ISOLATED;
    *lack = LACK_HOST;
    if (scenario->host && !is_isolated)
        return g_strdup("a bad host can be simulated only in an isolated world");
    if (scenario->unprivileged && !is_isolated && geteuid() == 0)
        return g_strdup("it needs a user whom the system can refuse, and this is root");
    if (scenario->watches_processes && !platform_adopts_orphans)
        return g_strdup("on this system a process that has left its parent cannot be watched");
    const char *path;
    json_t *content;
    json_object_foreach (scenario->files, path, content) {
        const char *mount_point = session_fixture_mount_point(path, content);
        if (!is_isolated && (mount_point || g_str_has_prefix(path, "etc/")))
            return g_strdup_printf("it needs files in %s, which only an isolated world can provide",
                                   mount_point ? "system folders" : "/etc");
        if (mount_point && !g_file_test(mount_point, G_FILE_TEST_IS_DIR)) {
            *lack = is_built_in(cell) ? LACK_TOOL : LACK_HOST;
            return g_strdup_printf("there is no folder %s", mount_point);
        }
    }
    return NULL;
}
