#include "harness/template.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* The length of the {name} that starts here, or 0. */
static size_t measure(const char *at)
{
    size_t letters = *at == '{' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
    return letters && at[letters + 1] == '}' ? letters + 2 : 0;
}

/* Copies plain text up to the next placeholder, and gives its name; NULL at the end. */
static char *next_name(const char **cursor, GString *plain)
{
    for (const char *at = *cursor; *at;) {
        size_t escaped = *at == '{' ? measure(at + 1) : 0;
        size_t length = measure(at);
        if (escaped && at[escaped + 1] == '}') {
            g_string_append_len(plain, at + 1, (gssize)escaped);
            at += escaped + 2;
        } else if (length && (at == *cursor || at[-1] != '$')) {
            *cursor = at + length;
            return g_strndup(at + 1, length - 2);
        } else {
            g_string_append_c(plain, *at++);
        }
    }
    return NULL;
}

char *template_expand(const char *text, const json_t *values)
{
    GString *expanded = g_string_new(NULL);
    for (char *name; (name = next_name(&text, expanded)); g_free(name)) {
        const char *value = json_get_string(values, name);
        g_string_append_printf(expanded, value ? "%s" : "{%s}", value ? value : name);
    }
    return g_string_free(expanded, FALSE);
}

char *template_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);
    for (const char *at = text; *at;) {
        size_t length = at > text && at[-1] == '$' ? 0 : measure(at);
        if (length)
            g_string_append_printf(escaped, "{%.*s}", (int)length, at);
        else
            g_string_append_c(escaped, *at);
        at += MAX(length, 1);
    }
    return g_string_free(escaped, FALSE);
}

json_t *template_expand_json(const json_t *value, const json_t *values)
{
    if (json_is_string(value) && strchr(json_string_value(value), '{')) {
        g_autofree char *text = template_expand(json_string_value(value), values);
        return json_string_nocheck(text);
    }
    if (json_is_array(value)) {
        json_t *array = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(array, template_expand_json(json_array_get(value, i), values));
        return array;
    }
    if (!json_is_object(value) || json_is_true(json_object_get(value, "verbatim")))
        return json_incref((json_t *)value);
    json_t *object = json_object(), *member;
    const char *key;
    json_object_foreach ((json_t *)value, key, member) {
        g_autofree char *name = template_expand(key, values);
        json_object_set_new_nocheck(object, name, template_expand_json(member, values));
    }
    return object;
}

static void add_names_in_text(const char *text, GPtrArray *names)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (char *name; (name = next_name(&text, plain));)
        g_ptr_array_add(names, name);
}

static void add_names(const json_t *value, GPtrArray *names)
{
    if (json_is_string(value))
        add_names_in_text(json_string_value(value), names);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_names(json_array_get(value, i), names);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        add_names_in_text(key, names);
        add_names(member, names);
    }
}

GPtrArray *template_names(const json_t *value)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    add_names(value, names);
    return names;
}

bool template_check(const json_t *value, const char *const *names, GError **error)
{
    g_autoptr(GPtrArray) used = template_names(value);
    for (size_t i = 0; i < used->len; i++) {
        const char *name = used->pdata[i];
        g_autofree char *advice = g_strv_contains(names, name) ? NULL : text_suggest(name, names);
        if (advice)
            return error_set(error, "{%s} is not a placeholder here ({{%s}} is the plain text); %s",
                             name, name, advice);
    }
    return true;
}
