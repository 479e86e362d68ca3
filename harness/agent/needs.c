#include "harness/agent/needs.h"

#include <unistd.h>

#include "harness/agent/adaptation.h"
#include "harness/world/platform.h"

static bool is_on_path(const char *program, const char *path)
{
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    for (size_t i = 0; folders[i]; i++) {
        g_autofree char *file = g_build_filename(folders[i], program, NULL);
        if (access(file, X_OK) == 0)
            return true;
    }
    return false;
}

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

char *needs_find_lack(const json_t *scenario, const struct subject *subject)
{
    const json_t *programs = json_object_get(scenario, "programs");
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const char *program = json_string_value(json_array_get(programs, i));
        if (!is_on_path(program, subject->path))
            return g_strdup_printf("%s is not installed in %s", program, subject->path);
    }
    if (json_object_get(scenario, "host") && subject->world->kind != WORLD_ISOLATED)
        return g_strdup("a bad host can be simulated only in an isolated world");
    if (subject->world->kind != WORLD_ISOLATED && has_files_in_etc(scenario))
        return g_strdup("it needs files in /etc, which only an isolated world can provide");
    if (json_is_true(json_object_get(scenario, "unprivileged")) &&
        subject->world->kind != WORLD_ISOLATED && geteuid() == 0)
        return g_strdup("it needs a user whom the system can refuse, and this is root");
    if (json_is_true(json_object_get(scenario, "watch_processes")) && !platform_adopts_orphans)
        return g_strdup("on this system a process that has left its parent cannot be watched");
    const char *backend = json_get_string(scenario, "backend");
    if (backend && !target_backend_layer(subject->target, backend))
        return g_strdup_printf("the target has no backend '%s'", backend);
    return adaptation_find_lack(subject->target, scenario);
}
