#include "base/toml.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/toml_parse.h"

struct place {
    const json_t *container;
    const char *key; /* jansson's own copy, so that places compare by address */
};

struct parsing {
    toml_file *file;
    GError **error;
};

static guint place_hash(const void *data)
{
    const struct place *place = data;
    return g_direct_hash(place->key ? (const void *)place->key : place->container);
}

static gboolean place_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct place)) == 0;
}

static struct place place_of(const json_t *container, const char *key)
{
    return (struct place){ container,
                           json_object_iter_key(json_object_iter_at((json_t *)container, key)) };
}

static void note_place(void *data, const json_t *container, const char *key, unsigned line)
{
    const struct parsing *parsing = data;
    struct place place = place_of(container, key);
    g_hash_table_insert(parsing->file->lines, g_memdup2(&place, sizeof place),
                        GUINT_TO_POINTER(line));
}

static void note_fault(void *data, unsigned line, const char *cause)
{
    const struct parsing *parsing = data;
    error_set(parsing->error, "%s:%u: not valid TOML: %s", parsing->file->path, line, cause);
}

static const char *skip_string(const char *next, const char *end, unsigned *line)
{
    char quote = *next;
    bool triple = end - next >= 3 && next[1] == quote && next[2] == quote;
    for (next += triple ? 3 : 1; next < end; next++) {
        if (*next == '\\' && quote == '"' && next + 1 < end)
            next++;
        else if (*next == quote && !triple)
            break;
        else if (*next == quote && end - next >= 3 && next[1] == quote && next[2] == quote) {
            while (next + 1 < end && next[1] == quote)
                next++;
            break;
        }
        *line += *next == '\n';
    }
    return next;
}

/*
 * toml++ limits the nesting of values but not the parts of a dotted key, and frees tables by
 * recursion, so one long key would overflow the stack. Returns that key's line, or 0.
 */
static unsigned find_overlong_key(const char *text, size_t size)
{
    const char *end = text + size;
    unsigned line = 1;
    size_t dots = 0;
    for (const char *next = text; next < end; next++) {
        if (*next == '"' || *next == '\'') {
            next = skip_string(next, end, &line);
        } else if (*next == '#') {
            while (next + 1 < end && next[1] != '\n')
                next++;
        } else if (*next == '\n' || *next == ',' || *next == '=') {
            line += *next == '\n';
            dots = 0;
        } else if (*next == '.' && ++dots > TOML_MAX_DEPTH) {
            return line;
        }
    }
    return 0;
}

char *toml_comments(const char *text)
{
    GString *comments = g_string_new(NULL);
    const char *end = text + strlen(text);
    unsigned line = 0;
    for (const char *next = text; next < end; next++) {
        if (*next == '"' || *next == '\'') {
            next = skip_string(next, end, &line);
        } else if (*next == '#') {
            size_t length = strcspn(next, "\n");
            g_string_append_c(g_string_append_len(comments, next, (gssize)length), '\n');
            next += length;
        }
    }
    return g_string_free(comments, FALSE);
}

toml_file *toml_parse(const char *path, const char *text, size_t size, GError **error)
{
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        error_set(error, "%s:1: the file is UTF-16; save it as UTF-8", path);
        return NULL;
    }
    unsigned line = find_overlong_key(text, size);
    if (line) {
        error_set(error, "%s:%u: a key has more than %d parts", path, line, TOML_MAX_DEPTH);
        return NULL;
    }

    g_autoptr(toml_file) file = g_new0(toml_file, 1);
    file->path = g_strdup(path);
    file->lines = g_hash_table_new_full(place_hash, place_equal, g_free, NULL);
    struct parsing parsing = { file, error };
    const struct toml_listener listener = { note_place, note_fault, &parsing };
    file->root = toml_parse_text(text, size, TOML_MAX_DEPTH, &listener);
    return file->root ? g_steal_pointer(&file) : NULL;
}

toml_file *toml_load(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_bounded(path, TOML_MAX_BYTES, error);
    return text ? toml_parse(path, text->str, text->len, error) : NULL;
}

void toml_free(toml_file *file)
{
    if (!file)
        return;
    g_hash_table_unref(file->lines);
    json_decref(file->root);
    g_free(file->path);
    g_free(file);
}

unsigned toml_line(const toml_file *file, const json_t *container, const char *key)
{
    struct place place = place_of(container, key);
    unsigned line = GPOINTER_TO_UINT(g_hash_table_lookup(file->lines, &place));
    return MAX(line, 1);
}

bool toml_fail(const toml_file *file, const json_t *container, const char *key, GError **error,
               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, "%s:%u: %s", file->path, toml_line(file, container, key), cause);
}
