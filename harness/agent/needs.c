#include "harness/agent/needs.h"

#include <unistd.h>

#include "base/embedded.h"
#include "harness/agent/adaptation.h"
#include "harness/world/platform.h"
#include "harness/world/program.h"

static bool has_files_in_etc(const json_t *scenario)
{
    const char *path;
    json_t *content;
    json_object_foreach (json_object_get(scenario, "files"), path, content) {
        if (g_str_has_prefix(path, "etc/"))
            return true;
    }
    return false;
}

static bool is_built_in(const struct cell *cell)
{
    bool built_in = embedded_find(cell->suite->declaration->path) != NULL;
    for (size_t i = 0; i < cell->suite->axes->len; i++)
        built_in &=
            embedded_find(axis_value(cell->suite->axes->pdata[i], cell->point.at[i])->file->path) !=
            NULL;
    return built_in;
}

char *needs_find_lack(const struct cell *cell, const json_t *scenario,
                      const struct subject *subject, enum lack *lack)
{
    *lack = LACK_DESCRIPTION;
    const char *declared = target_lacks(subject->target, cell->id);
    if (declared)
        return g_strdup(declared);
    const json_t *programs = json_object_get(scenario, "programs");
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const char *program = json_string_value(json_array_get(programs, i));
        if (!program_is_on_path(program, subject->path)) {
            *lack = is_built_in(cell) ? LACK_TOOL : LACK_HOST;
            return g_strdup_printf("%s is not installed in %s", program, subject->path);
        }
    }
    *lack = LACK_HOST;
    if (json_object_get(scenario, "host") && subject->world->kind != WORLD_ISOLATED)
        return g_strdup("a bad host can be simulated only in an isolated world");
    if (subject->world->kind != WORLD_ISOLATED && has_files_in_etc(scenario))
        return g_strdup("it needs files in /etc, which only an isolated world can provide");
    if (json_is_true(json_object_get(scenario, "unprivileged")) &&
        subject->world->kind != WORLD_ISOLATED && geteuid() == 0)
        return g_strdup("it needs a user whom the system can refuse, and this is root");
    if (json_is_true(json_object_get(scenario, "watch_processes")) && !platform_adopts_orphans)
        return g_strdup("on this system a process that has left its parent cannot be watched");
    *lack = LACK_DESCRIPTION;
    const char *backend = json_get_string(scenario, "backend");
    if (backend && !target_backend_layer(subject->target, backend))
        return g_strdup_printf("the target has no backend '%s'", backend);
    return adaptation_find_lack(subject->target, scenario);
}
