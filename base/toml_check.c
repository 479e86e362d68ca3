#include "base/toml.h"

#include <string.h>

#include "base/text.h"

static const struct {
    enum toml_type type;
    const char *name;
} type_names[] = {
    { TOML_STRING, "a string" },
    { TOML_INTEGER, "a whole number" },
    { TOML_BOOLEAN, "true or false" },
    { TOML_TABLE, "a table" },
    { TOML_STRINGS, "a list of strings" },
    { TOML_TABLES, "a list of tables" },
    { TOML_LIST, "a list" },
};

static unsigned types_of(const json_t *value)
{
    if (!json_is_array(value)) {
        return (json_is_string(value) ? TOML_STRING : 0) |
               (json_is_integer(value) ? TOML_INTEGER : 0) |
               (json_is_boolean(value) ? TOML_BOOLEAN : 0) |
               (json_is_object(value) ? TOML_TABLE : 0);
    }
    unsigned types = TOML_LIST | TOML_STRINGS | TOML_TABLES;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!json_is_string(json_array_get(value, i)))
            types &= ~(unsigned)TOML_STRINGS;
        if (!json_is_object(json_array_get(value, i)))
            types &= ~(unsigned)TOML_TABLES;
    }
    return types;
}

bool toml_check_field(const toml_file *file, const json_t *table, struct toml_field field,
                      GError **error)
{
    const json_t *value = json_object_get(table, field.key);
    const char *text = json_string_value(value);
    if ((field.types & TOML_NOT_BLANK) && text && !text[strspn(text, " \t\r\n")])
        return toml_fail(file, table, field.key, error, "'%s' is empty; fill it in", field.key);
    if (value ? types_of(value) & field.types : !(field.types & TOML_REQUIRED))
        return true;

    g_autoptr(GString) wanted = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(type_names); i++) {
        if (field.types & type_names[i].type)
            g_string_append_printf(wanted, "%s%s", wanted->len ? " or " : "", type_names[i].name);
    }
    return toml_fail(file, table, field.key, error, "'%s' %s %s", field.key,
                     value ? "must be" : "is missing; set it to", wanted->str);
}

bool toml_check_table(const toml_file *file, const json_t *table, const struct toml_field *fields,
                      GError **error)
{
    size_t count = 0;
    while (fields[count].key)
        count++;
    g_autofree const char **known = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        known[i] = fields[i].key;

    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)table, key, value) {
        if (!g_strv_contains(known, key)) {
            g_autofree char *hint = text_suggest(key, known);
            return toml_fail(file, table, key, error, "unknown key '%s'; %s", key, hint);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!toml_check_field(file, table, fields[i], error))
            return false;
    }
    return true;
}

bool toml_check_choice(const toml_file *file, const json_t *table, const char *key,
                       const char *const *choices, GError **error)
{
    g_auto(GStrv) words = json_to_strv(json_object_get(table, key));
    for (size_t i = 0; words[i]; i++) {
        if (!g_strv_contains(choices, words[i])) {
            g_autofree char *hint = text_suggest(words[i], choices);
            return toml_fail(file, table, key, error, "'%s' cannot be '%s'; %s", key, words[i],
                             hint);
        }
    }
    return true;
}
