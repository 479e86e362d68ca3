#include "matrix/suite/tags.h"

#include "base/embedded.h"
#include "base/text.h"
#include "matrix/suite/catalogue.h"

static void add_words(json_t *known, const json_t *words)
{
    g_auto(GStrv) list = json_to_strv(words);
    for (size_t i = 0; list[i]; i++)
        json_object_set_new(known, list[i], json_true());
}

static void gather(json_t *known, json_t *value, bool is_built_in)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        gather(known, json_array_get(value, i), is_built_in);
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        bool holds_words = g_str_equal(key, "is") || g_str_equal(key, "not") ||
                           (is_built_in && g_str_equal(key, "tags"));
        if (holds_words && !json_is_object(member))
            add_words(known, member);
        else
            gather(known, member, is_built_in);
    }
}

json_t *tags_known(const GPtrArray *files)
{
    json_t *known = json_object();
    for (size_t i = 0; i < files->len; i++) {
        const toml_file *file = files->pdata[i];
        gather(known, file->root, embedded_find(file->path) != NULL);
    }
    return known;
}

static bool check_value(const toml_file *file, const json_t *value, json_t *known, GError **error)
{
    g_auto(GStrv) tags = json_to_strv(json_object_get(value, "tags"));
    for (size_t i = 0; tags[i]; i++) {
        if (json_object_get(known, tags[i]))
            continue;
        g_autofree const char **names = json_keys(known);
        g_autofree char *hint = text_suggest(tags[i], names);
        return toml_fail(file, value, "tags", error, "nothing selects by the tag '%s'; %s", tags[i],
                         hint);
    }
    return true;
}

bool tags_check(const toml_file *file, json_t *known, GError **error)
{
    const char *key, *name;
    json_t *values, *value;
    json_object_foreach (file->root, key, values) {
        json_object_foreach (catalogue_key_is_axis(key) ? values : NULL, name, value) {
            if (!check_value(file, value, known, error))
                return false;
        }
    }
    return true;
}
