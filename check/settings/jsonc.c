#include "check/settings/jsonc.h"

#include <string.h>

#include "base/file.h"

struct reader {
    document *document;
    const char *next;
    unsigned line;
    GString *place;
};

static json_t *fail(struct reader *reader, const char *cause)
{
    if (!reader->document->fault) {
        reader->document->fault =
            g_strconcat("not valid JSON: ", *reader->next ? cause : "it ends too soon", NULL);
        reader->document->fault_line = reader->line;
    }
    return NULL;
}

static void note_first(unsigned *first, unsigned line)
{
    *first = *first ? *first : line;
}

static void advance_to(struct reader *reader, const char *end)
{
    for (; reader->next < end; reader->next++)
        reader->line += *reader->next == '\n';
}

/* Returns the character after the space and the comments. */
static char peek(struct reader *reader)
{
    for (;;) {
        advance_to(reader, reader->next + strspn(reader->next, " \t\r\n"));
        const char *next = reader->next;
        const char *block_end = g_str_has_prefix(next, "/*") ? strstr(next + 2, "*/") : NULL;
        if (!block_end && !g_str_has_prefix(next, "//"))
            return *next;
        note_first(&reader->document->comment_line, reader->line);
        advance_to(reader, block_end ? block_end + 2 : next + strcspn(next, "\n"));
    }
}

static json_t *read_scalar(struct reader *reader)
{
    const char *end = reader->next;
    if (*end == '"') {
        for (end++; *end && *end != '"' && *end != '\n'; end++)
            end += *end == '\\' && end[1];
        end += *end == '"';
    } else {
        end += strspn(end, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.");
    }
    size_t size = (size_t)(end - reader->next);
    /* JavaScript has no limit on whole numbers. */
    json_t *value =
        json_loadb(reader->next, size, JSON_DECODE_ANY, NULL)
            ?: json_loadb(reader->next, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    if (!value)
        return fail(reader, *reader->next == '"'
                                ? "this string has a bad escape, a tab or no closing quote"
                                : "a value should begin here; strings need plain double quotes");
    reader->next = end;
    return value;
}

static json_t *read_value(struct reader *reader, unsigned depth);

static bool read_member(struct reader *reader, json_t *container, unsigned depth)
{
    unsigned line = reader->line;
    g_autoptr(json_t) key = NULL;
    if (json_is_array(container))
        key = json_sprintf("%zu", json_array_size(container));
    else if (*reader->next != '"')
        return fail(reader, "a key in plain double quotes should begin here");
    else if ((key = read_scalar(reader)) && peek(reader) == ':')
        reader->next++;
    else
        return fail(reader, "a colon should follow the key");

    const char *name = json_string_value(key);
    size_t length = reader->place->len;
    g_string_append(g_string_append(reader->place, PLACE_STEP), name);
    json_t *lines = reader->document->lines;
    if (json_object_get(container, name))
        json_array_append_new(reader->document->repeats,
                              json_pack("{s:s, s:O}", "key", name, "line",
                                        json_object_get(lines, reader->place->str)));
    json_object_set_new(lines, reader->place->str, json_integer(line));
    json_t *value = read_value(reader, depth + 1);
    g_string_truncate(reader->place, length);
    return value && (json_is_array(container) ? json_array_append_new(container, value)
                                              : json_object_set_new(container, name, value)) == 0;
}

static json_t *read_value(struct reader *reader, unsigned depth)
{
    char opening = peek(reader), closing = opening == '{' ? '}' : ']';
    if (opening != '{' && opening != '[')
        return read_scalar(reader);
    if (depth >= DOCUMENT_MAX_DEPTH)
        return fail(reader, "it is nested more than 64 deep");
    g_autoptr(json_t) container = opening == '{' ? json_object() : json_array();
    reader->next++;
    while (peek(reader) != closing) {
        if (!read_member(reader, container, depth))
            return NULL;
        unsigned line = reader->line;
        if (peek(reader) == closing)
            break;
        if (*reader->next != ',') {
            reader->line = line;
            return fail(reader, "a comma or a closing bracket should follow this line");
        }
        reader->next++;
        if (peek(reader) == closing)
            note_first(&reader->document->comma_line, line);
    }
    reader->next++;
    return g_steal_pointer(&container);
}

void jsonc_parse(document *document)
{
    g_autoptr(GString) place = g_string_new(NULL);
    struct reader reader = { document, file_skip_bom(document->text), 1, place };
    document->mark_line = reader.next != document->text;
    g_autoptr(json_t) root = peek(&reader) ? read_value(&reader, 0) : json_object();
    if (root && peek(&reader))
        fail(&reader, "there is more after the closing bracket");
    else if (root && !json_is_object(root))
        fail(&(struct reader){ document, "[", 1, place }, "it should be one object, in { }");
    else
        document->root = g_steal_pointer(&root);
}
