#include "harness/agent/adaptation.h"

#include "harness/template.h"
#include "matrix/suite/scenario.h"

static const json_t *setup_layer(const target *target, const json_t *name)
{
    return json_object_get(json_object_get(target->description, "setup"), json_string_value(name));
}

char *adaptation_find_lack(const target *target, const json_t *scenario)
{
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(scenario, "setup"), i, name) {
        if (!setup_layer(target, name))
            return g_strdup_printf("the target's description has no [setup.%s]",
                                   json_string_value(name));
    }
    if (json_object_get(scenario, "write") && !json_object_get(target->description, "writing"))
        return g_strdup("the target's description has no [writing], so no tool that edits files");
    if (!json_object_get(scenario, "setup"))
        return NULL;
    g_autoptr(json_t) adapted = adaptation_apply(target, scenario);
    if (!template_check(json_object_get(adapted, "effect"), (const char *const[]){ NULL }, NULL))
        return g_strdup(
            "the target's description lacks a path under scenario.names that this cell needs");
    return NULL;
}

json_t *adaptation_apply(const target *target, const json_t *scenario)
{
    g_autoptr(json_t) adapted = json_copy((json_t *)scenario);
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(scenario, "setup"), i, name)
        scenario_merge(adapted, setup_layer(target, name));

    const char *written = json_get_string(adapted, "write");
    if (written) {
        g_autoptr(json_t) values = json_pack("{s:s+}", "file", "{world}/", written);
        g_autoptr(json_t) writing =
            template_expand_json(json_object_get(target->description, "writing"), values);
        scenario_merge(adapted, writing);
    }
    const json_t *names = json_object_get(adapted, "names");
    bool is_abstract = json_object_get(adapted, "setup") != NULL;
    return names && is_abstract ? template_expand_json(adapted, names) : g_steal_pointer(&adapted);
}
