#include "base/json.h"

#include "base/fd.h"

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *json_string_lossy(const char *bytes, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    return json_string_nocheck(valid);
}

json_t *json_from_strv(const char *const *strings)
{
    json_t *array = json_array();
    for (size_t i = 0; strings && strings[i]; i++)
        json_array_append_new(array, json_string_lossy(strings[i], strlen(strings[i])));
    return array;
}

GStrv json_to_strv(const json_t *strings)
{
    GPtrArray *copy = g_ptr_array_new();
    if (json_is_string(strings))
        g_ptr_array_add(copy, g_strdup(json_string_value(strings)));
    for (size_t i = 0; i < json_array_size(strings); i++) {
        const char *string = json_string_value(json_array_get(strings, i));
        if (string)
            g_ptr_array_add(copy, g_strdup(string));
    }
    g_ptr_array_add(copy, NULL);
    return (GStrv)g_ptr_array_free(copy, FALSE);
}

const char **json_keys(const json_t *object)
{
    const char **keys = g_new0(const char *, json_object_size(object) + 1);
    size_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        keys[count++] = key;
    return keys;
}

void json_merge(json_t *lower, const json_t *upper)
{
    g_autoptr(json_t) copy = json_deep_copy(upper);
    json_object_update_recursive(lower, copy);
}

static int append_piece(const char *piece, size_t size, void *text)
{
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

void json_append(GString *text, const json_t *value)
{
    json_dump_callback(value, append_piece, text, JSON_COMPACT | JSON_ENCODE_ANY);
}

bool json_write_line(int fd, const json_t *value)
{
    g_autoptr(GString) line = g_string_sized_new(512);
    json_append(line, value);
    g_string_append_c(line, '\n');
    return fd_write_all(fd, line->str, line->len);
}
