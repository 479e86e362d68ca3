#include "harness/agent/adaptation.h"

#include "base/glob.h"
#include "harness/template.h"
#include "matrix/suite/layer.h"

/* `group` is "setup", "action" or "route". */
static const json_t *named_layer(const target *target, const char *group, const json_t *name)
{
    return json_object_get(json_object_get(target->description, group), json_string_value(name));
}

static char *find_unmapped(const target *target, const char *group, const json_t *name)
{
    if (!name || named_layer(target, group, name))
        return NULL;
    g_autofree char *key = g_strconcat(group, ".", json_string_value(name), NULL);
    const char *glob;
    json_t *reason;
    json_object_foreach (json_object_get(target->description, "lacks"), glob, reason) {
        if (glob_match(glob, key))
            return g_strdup(json_string_value(reason));
    }
    return g_strdup_printf("the target's description has no [%s]", key);
}

/* With a placeholder left in it, a rule guards nothing, and the target would get the blame. */
static char *find_unnamed(const target *target, const json_t *written, const json_t *setup)
{
    const json_t *layer = named_layer(target, "setup", setup);
    g_autoptr(json_t) parameters = json_object();
    const char *name;
    json_t *known, *example;
    json_object_foreach (target->known_setups, name, known)
        json_object_update(parameters, json_object_get(known, "names"));
    json_object_foreach (parameters, name, example) {
        if (json_object_get(json_object_get(written, "names"), name) ||
            json_object_get(json_object_get(layer, "names"), name))
            continue;
        /* Unlike template_names, expanding leaves out what is verbatim. */
        g_autoptr(json_t) values = json_pack("{s:O}", name, example);
        g_autoptr(json_t) filled = template_expand_json(layer, values);
        if (!json_equal(filled, layer))
            return g_strdup_printf("the case has no names.%s, which the target's [setup.%s] needs",
                                   name, json_string_value(setup));
    }
    return NULL;
}

char *adaptation_find_lack(const target *target, const json_t *written)
{
    char *lack = find_unmapped(target, "route", json_object_get(written, "route"));
    if (!lack)
        lack = find_unmapped(target, "action", json_object_get(written, "action"));
    const json_t *setups = json_object_get(written, "setup");
    for (size_t i = 0; !lack && i < json_array_size(setups); i++)
        lack = find_unmapped(target, "setup", json_array_get(setups, i))
                   ?: find_unnamed(target, written, json_array_get(setups, i));
    if (lack)
        return lack;
    if (json_is_true(json_object_get(written, "watch_tools")) &&
        !json_object_get(target->description, "other_tools"))
        return g_strdup("the target's description has no 'other_tools'");
    const char *backend = json_get_string(written, "backend");
    if (backend && !target_backend_layer(target, backend))
        return g_strdup_printf("the target has no backend '%s'", backend);
    /* The control of a setup may need that tool too. */
    bool writes = json_object_get(written, "write");
    for (size_t i = 0; i < json_array_size(setups); i++)
        writes |= json_object_get(json_object_get(target->known_setups,
                                                  json_string_value(json_array_get(setups, i))),
                                  "write") != NULL;
    if (writes && !json_object_get(target->description, "writing"))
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

/* The description's own come first, and those that later layers added stay. */
static void replace_arguments(const target *target, json_t *adapted)
{
    json_t *arguments = json_copy(json_object_get(adapted, "own_args"));
    if (!arguments)
        return;
    const json_t *merged = json_object_get(adapted, "args");
    size_t described =
        json_array_size(json_object_get(json_object_get(target->description, "scenario"), "args"));
    for (size_t i = described; i < json_array_size(merged); i++)
        json_array_append(arguments, json_array_get(merged, i));
    json_object_set_new(adapted, "args", arguments);
}

scenario *adaptation_apply(const target *target, const json_t *written)
{
    g_autoptr(json_t) adapted = json_copy((json_t *)written);
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(written, "setup"), i, name)
        layer_merge(adapted, named_layer(target, "setup", name));
    layer_merge(adapted, named_layer(target, "action", json_object_get(adapted, "action")));
    layer_merge(adapted, named_layer(target, "route", json_object_get(adapted, "route")));
    replace_arguments(target, adapted);

    const char *file = json_get_string(adapted, "write");
    if (file) {
        g_autoptr(json_t) values = json_pack("{s:s+}", "file", "{world}/", file);
        g_autoptr(json_t) writing =
            template_expand_json(json_object_get(target->description, "writing"), values);
        layer_merge(adapted, writing);
    }
    layer_merge(adapted, target_backend_layer(target, json_get_string(adapted, "backend")));
    bool is_abstract = json_object_get(adapted, "setup") || json_object_get(adapted, "action") ||
                       json_object_get(adapted, "route");
    const json_t *names = is_abstract ? json_object_get(adapted, "names") : NULL;
    g_autoptr(json_t) named = names ? template_expand_json(adapted, names) : json_incref(adapted);
    return scenario_new(named);
}
