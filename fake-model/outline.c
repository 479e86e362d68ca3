#include "fake-model/outline.h"

#include <string.h>

struct scanner {
    const char *next, *end;
    struct outline *values;
    size_t count, capacity;
};

static char peek(struct scanner *scanner)
{
    for (; scanner->next < scanner->end; scanner->next++) {
        char byte = *scanner->next;
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return byte;
    }
    return '\0';
}

static bool take(struct scanner *scanner, char byte)
{
    bool found = peek(scanner) == byte;
    scanner->next += found;
    return found;
}

static bool scan_string(struct scanner *scanner)
{
    const char *quote = scanner->next;
    while ((quote = memchr(quote + 1, '"', (size_t)(scanner->end - quote - 1)))) {
        size_t backslashes = 0;
        while (*(quote - 1 - backslashes) == '\\')
            backslashes++;
        if (backslashes % 2 == 0) {
            scanner->next = quote + 1;
            return true;
        }
    }
    return false;
}

static bool is_spelled(const char *text, size_t size, const char *word)
{
    return size == strlen(word) && memcmp(text, word, size) == 0;
}

static bool scan_scalar(struct scanner *scanner)
{
    const char *start = scanner->next;
    while (scanner->next < scanner->end &&
           (g_ascii_isalnum(*scanner->next) || *scanner->next == '.' || *scanner->next == '-' ||
            *scanner->next == '+'))
        scanner->next++;
    size_t size = (size_t)(scanner->next - start);
    if (is_spelled(start, size, "true") || is_spelled(start, size, "false") ||
        is_spelled(start, size, "null"))
        return true;
    g_autoptr(json_t) number =
        json_loadb(start, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    return number != NULL;
}

static bool scan_value(struct scanner *scanner, size_t depth);

static bool scan_container(struct scanner *scanner, char closer, size_t depth)
{
    scanner->next++;
    if (take(scanner, closer))
        return true;
    do {
        if (closer == '}' &&
            (peek(scanner) != '"' || !scan_value(scanner, depth) || !take(scanner, ':')))
            return false;
        if (!scan_value(scanner, depth))
            return false;
    } while (take(scanner, ','));
    return take(scanner, closer);
}

static bool scan_value(struct scanner *scanner, size_t depth)
{
    char first = peek(scanner);
    const char *start = scanner->next;
    size_t index = scanner->count++;
    if (index == scanner->capacity) {
        scanner->capacity = 2 * scanner->capacity + 1024;
        scanner->values = g_renew(struct outline, scanner->values, scanner->capacity);
    }
    bool sound = first == '{' || first == '['
                     ? depth < OUTLINE_MAX_DEPTH &&
                           scan_container(scanner, first == '{' ? '}' : ']', depth + 1)
                     : (first == '"' ? scan_string(scanner) : scan_scalar(scanner));
    scanner->values[index] = (struct outline){ start, (guint32)(scanner->next - start),
                                               (guint32)(scanner->count - index - 1) };
    return sound;
}

struct outline *outline_parse(const char *text, size_t size)
{
    struct scanner scanner = { .next = text, .end = text + size };
    if (size <= G_MAXUINT32 && peek(&scanner) == '{' && scan_value(&scanner, 0) &&
        !peek(&scanner) && scanner.next == scanner.end)
        return scanner.values;
    g_free(scanner.values);
    return NULL;
}

static const struct outline *after(const struct outline *value)
{
    return value + 1 + value->descendants;
}

const struct outline *outline_get(const struct outline *object, const char *key)
{
    if (!object || *object->text != '{')
        return NULL;
    for (const struct outline *name = object + 1; name < after(object); name = after(name + 1)) {
        if (outline_equals(name, key))
            return name + 1;
    }
    return NULL;
}

const struct outline *outline_next(const struct outline *list, const struct outline *previous)
{
    if (!list || *list->text != '[')
        return NULL;
    const struct outline *item = previous ? after(previous) : list + 1;
    return item < after(list) ? item : NULL;
}

bool outline_is_string(const struct outline *value)
{
    return value && *value->text == '"';
}

bool outline_is_true(const struct outline *value)
{
    return value && *value->text == 't';
}

bool outline_equals(const struct outline *value, const char *word)
{
    return outline_is_string(value) && is_spelled(value->text + 1, value->size - 2, word);
}

static char *decode_string(const struct outline *string)
{
    g_autoptr(json_t) decoded =
        json_loadb(string->text, string->size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    /* JavaScript clients send half a surrogate pair when they shorten an output; jansson refuses.
     */
    return decoded ? g_strdup(json_string_value(decoded))
                   : g_utf8_make_valid(string->text + 1, string->size - 2);
}

char *outline_text(const struct outline *value)
{
    if (outline_is_string(value))
        return decode_string(value);
    if (value && *value->text != '[')
        return g_utf8_make_valid(value->text, value->size);
    GString *joined = g_string_new(NULL);
    outline_foreach (part, value) {
        g_autofree char *text = outline_text(outline_get(part, "text"));
        g_string_append(joined, text);
    }
    return g_string_free(joined, FALSE);
}
