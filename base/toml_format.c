#include "base/toml.h"

#include <string.h>

static void append_string(GString *text, const char *string)
{
    g_string_append_c(text, '"');
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            g_string_append_printf(text, "\\%c", *string);
        else if (*string == '\n')
            g_string_append(text, "\\n");
        else if (g_ascii_iscntrl(*string))
            g_string_append_printf(text, "\\u%04x", (unsigned)*string);
        else
            g_string_append_c(text, *string);
    }
    g_string_append_c(text, '"');
}

static void append_key(GString *text, const char *key)
{
    if (*key && key[strspn(key, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")] == '\0')
        g_string_append(text, key);
    else
        append_string(text, key);
}

static void append_pair(GString *text, const char *key, const json_t *value)
{
    append_key(text, key);
    g_string_append(text, " = ");
    toml_append_value(text, value);
}

void toml_append_value(GString *text, const json_t *value)
{
    if (json_is_string(value)) {
        append_string(text, json_string_value(value));
    } else if (json_is_array(value)) {
        g_string_append_c(text, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(text, i > 0 ? ", " : "");
            toml_append_value(text, json_array_get(value, i));
        }
        g_string_append_c(text, ']');
    } else if (json_is_object(value)) {
        const char *separator = "{ ";
        const char *key;
        json_t *member;
        json_object_foreach ((json_t *)value, key, member) {
            g_string_append(text, separator);
            append_pair(text, key, member);
            separator = ", ";
        }
        g_string_append(text, json_object_size(value) ? " }" : "{}");
    } else {
        json_append(text, value);
    }
}

static void append_table(GString *text, const char *header, const json_t *table)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)table, key, value) {
        if (!json_is_object(value)) {
            append_pair(text, key, value);
            g_string_append_c(text, '\n');
        }
    }
    json_object_foreach ((json_t *)table, key, value) {
        if (json_is_object(value)) {
            g_autoptr(GString) inner = g_string_new(header);
            g_string_append(inner, *header ? "." : "");
            append_key(inner, key);
            g_string_append_printf(text, "\n[%s]\n", inner->str);
            append_table(text, inner->str, value);
        }
    }
}

char *toml_format(const json_t *table)
{
    GString *text = g_string_new(NULL);
    append_table(text, "", table);
    return g_string_free(text, FALSE);
}
