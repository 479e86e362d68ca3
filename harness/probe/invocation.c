/* From a description and one guarantee's profile to a command line and a config file. */
#include "harness/probe/sandbox_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/template.h"

struct gathered {
    json_t *arguments, *config, *lines;
};

/* A list that is absent admits everything. */
static bool admits(const json_t *table, const char *key, const char *word)
{
    const json_t *list = json_object_get(table, key);
    g_auto(GStrv) words = json_to_strv(list);
    return !list || g_strv_contains((const char *const *)words, word);
}

bool sandbox_has_mode(const json_t *description, enum probe_mode mode)
{
    return admits(description, "modes", probe_mode_names[mode]);
}

bool sandbox_claims(const json_t *description, const struct guarantee *guarantee)
{
    g_auto(GStrv) globs = json_to_strv(json_object_get(description, "claims"));
    bool is_claimed = !globs[0] || globs[0][0] == '!';
    for (char **glob = globs; *glob; glob++) {
        if (guarantee_is_named(guarantee, *glob + (**glob == '!')))
            is_claimed = **glob != '!';
    }
    return is_claimed;
}

static bool part_applies(const json_t *part, const struct guarantee *guarantee,
                         enum probe_mode mode)
{
    return admits(part, "modes", probe_mode_names[mode]) &&
           admits(part, "base", guarantee_base(guarantee));
}

/* Whether a part that applies has that key; and, unless it is NULL, that value there. */
static bool has_part(const json_t *description, const struct guarantee *guarantee,
                     enum probe_mode mode, const char *key, const char *value)
{
    size_t index;
    json_t *part;
    json_array_foreach (json_object_get(description, "part"), index, part) {
        if (part_applies(part, guarantee, mode) && json_object_get(part, key) &&
            (!value || g_strcmp0(json_get_string(part, key), value) == 0))
            return true;
    }
    return false;
}

char *sandbox_lacks(const json_t *description, const struct guarantee *guarantee,
                    enum probe_mode mode)
{
    if (json_object_get(guarantee->scene, "base") &&
        !has_part(description, guarantee, mode, "base", NULL))
        return g_strdup_printf("the base '%s'", guarantee_base(guarantee));
    for (const char *const *kind = probe_entry_kinds; *kind; kind++) {
        if (json_object_get(guarantee->scene, *kind) &&
            !has_part(description, guarantee, mode, "each", *kind))
            return g_strdup_printf("'%s' entries", *kind);
    }
    return NULL;
}

/* Tables merge and lists grow, so that each entry can add itself to a list. */
static void accumulate(json_t *total, json_t *addition)
{
    const char *key;
    json_t *value;
    json_object_foreach (addition, key, value) {
        json_t *present = json_object_get(total, key);
        if (json_is_object(present) && json_is_object(value))
            accumulate(present, value);
        else if (json_is_array(present) && json_is_array(value))
            json_array_extend(present, value);
        else
            json_object_set_nocheck(total, key, value);
    }
}

static void gather(const struct gathered *gathered, const json_t *part, const json_t *values)
{
    g_autoptr(json_t) expanded = template_expand_json(part, values);
    const char *condition = json_get_string(expanded, "if_exists");
    if (condition && access(condition, F_OK) != 0)
        return;
    json_array_extend(gathered->arguments, json_object_get(expanded, "arguments"));
    json_array_extend(gathered->lines, json_object_get(expanded, "lines"));
    accumulate(gathered->config, json_object_get(expanded, "config"));
}

static void gather_for_each(const struct gathered *gathered, const json_t *part,
                            const char *const *entries, const json_t *values)
{
    g_autoptr(json_t) own = json_copy((json_t *)values);
    for (; *entries; entries++) {
        g_autofree char *entry = template_expand(*entries, values);
        g_autofree char *path = g_canonicalize_filename(entry, json_get_string(own, "workspace"));
        json_object_set_new(own, "entry", json_string_nocheck(path));
        json_object_set_new(own, "entry_name", json_string_nocheck(strrchr(path, '/') + 1));
        gather(gathered, part, own);
    }
}

static char *config_text(const char *name, const struct gathered *gathered)
{
    if (g_str_has_suffix(name, ".toml"))
        return toml_format(gathered->config);
    GString *text = g_string_new(NULL);
    if (g_str_has_suffix(name, ".json"))
        json_append(text, gathered->config);
    for (size_t i = 0; i < json_array_size(gathered->lines); i++)
        g_string_append_printf(text, "%s\n", json_string_value(json_array_get(gathered->lines, i)));
    return g_string_free(text, FALSE);
}

/* The parts' arguments go where the command says {parts}, or else first. */
static json_t *splice(const json_t *command, json_t *parts, const json_t *values)
{
    json_t *arguments = json_array(), *word;
    size_t index;
    json_array_foreach (command, index, word) {
        if (strcmp(json_string_value(word), "{parts}") == 0) {
            json_array_extend(arguments, parts);
            json_array_clear(parts);
        } else {
            json_array_append_new(arguments, template_expand_json(word, values));
        }
    }
    json_array_foreach (parts, index, word)
        json_array_insert(arguments, index, word);
    return arguments;
}

invocation *invocation_new(const json_t *description, const struct guarantee *guarantee,
                           enum probe_mode mode, const json_t *values)
{
    g_autoptr(json_t) arguments = json_array();
    g_autoptr(json_t) config = json_object();
    g_autoptr(json_t) lines = json_array();
    const struct gathered gathered = { arguments, config, lines };
    size_t index;
    json_t *part;
    json_array_foreach (json_object_get(description, "part"), index, part) {
        const char *kind = json_get_string(part, "each");
        if (!part_applies(part, guarantee, mode))
            continue;
        g_auto(GStrv) entries = kind ? guarantee_list(guarantee, kind) : NULL;
        if (entries)
            gather_for_each(&gathered, part, (const char *const *)entries, values);
        else
            gather(&gathered, part, values);
    }

    const char *config_file = json_get_string(description, "config_file");
    invocation *made = g_new(invocation, 1);
    made->arguments = splice(json_object_get(description, "command"), arguments, values);
    made->environment = template_expand_json(json_object_get(description, "environment"), values);
    made->config = config_file ? config_text(config_file, &gathered) : NULL;
    return made;
}

void invocation_free(invocation *invocation)
{
    if (!invocation)
        return;
    json_decref(invocation->arguments);
    json_decref(invocation->environment);
    g_free(invocation->config);
    g_free(invocation);
}
