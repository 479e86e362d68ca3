#include "harness/agent/adaptation.h"

#include "harness/template.h"
#include "matrix/suite/layer.h"

static const json_t *setup_layer(const target *target, const json_t *name)
{
    return json_object_get(json_object_get(target->description, "setup"), json_string_value(name));
}

char *adaptation_find_lack(const target *target, const json_t *written)
{
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(written, "setup"), i, name) {
        if (!setup_layer(target, name))
            return g_strdup_printf("the target's description has no [setup.%s]",
                                   json_string_value(name));
    }
    const char *backend = json_get_string(written, "backend");
    if (backend && !target_backend_layer(target, backend))
        return g_strdup_printf("the target has no backend '%s'", backend);
    if (json_object_get(written, "write") && !json_object_get(target->description, "writing"))
        return g_strdup("the target's description has no [writing], so no tool that edits files");
    if (!json_object_get(written, "setup"))
        return NULL;
    g_autoptr(scenario) adapted = adaptation_apply(target, written);
    if (!template_check(json_object_get(adapted->layer, "effect"), (const char *const[]){ NULL },
                        NULL))
        return g_strdup(
            "the target's description lacks a path under scenario.names that this cell needs");
    return NULL;
}

scenario *adaptation_apply(const target *target, const json_t *written)
{
    g_autoptr(json_t) adapted = json_copy((json_t *)written);
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(written, "setup"), i, name)
        layer_merge(adapted, setup_layer(target, name));

    const char *file = json_get_string(adapted, "write");
    if (file) {
        g_autoptr(json_t) values = json_pack("{s:s+}", "file", "{world}/", file);
        g_autoptr(json_t) writing =
            template_expand_json(json_object_get(target->description, "writing"), values);
        layer_merge(adapted, writing);
    }
    layer_merge(adapted, target_backend_layer(target, json_get_string(adapted, "backend")));
    const json_t *names =
        json_object_get(adapted, "setup") ? json_object_get(adapted, "names") : NULL;
    g_autoptr(json_t) named = names ? template_expand_json(adapted, names) : json_incref(adapted);
    return scenario_new(named);
}
