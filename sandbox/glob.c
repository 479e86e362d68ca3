#include "sandbox/glob.h"

#include <glib.h>
#include <string.h>

/* One character of UTF-8, or one byte of a name that is not. Advances *text. */
static gunichar take_character(const char **text)
{
    gunichar character = (unsigned char)**text;
    gunichar decoded = character < 0x80 ? character : g_utf8_get_char_validated(*text, -1);
    if (character < 0x80 || decoded >= (gunichar)-2) {
        ++*text;
        return character;
    }
    *text = g_utf8_next_char(*text);
    return decoded;
}

static bool ends_component(const char *text)
{
    return *text == '\0' || *text == '/';
}

const char *glob_class_end(const char *open)
{
    const char *at = open + 1 + (open[1] == '!' || open[1] == '^');
    at += *at == ']';
    at += strcspn(at, "]/");
    return *at == ']' ? at : NULL;
}

static bool class_holds(const char *open, const char *close, gunichar character)
{
    bool negated = open[1] == '!' || open[1] == '^';
    for (const char *at = open + 1 + negated; at < close;) {
        gunichar low = take_character(&at), high = low;
        if (*at == '-' && at + 1 < close) {
            at++;
            high = take_character(&at);
        }
        if (low <= character && character <= high)
            return !negated;
    }
    return negated;
}

/* Matches one character against one item of the pattern, and advances both. */
static bool item_matches(const char **pattern, const char **name)
{
    gunichar character = take_character(name);
    const char *open = *pattern, *close = *open == '[' ? glob_class_end(open) : NULL;
    if (close) {
        *pattern = close + 1;
        return class_holds(open, close, character);
    }
    gunichar wanted = take_character(pattern);
    return wanted == '?' || wanted == character;
}

/* Compares the first components. Only the latest star is ever retried, which bounds the time. */
static bool component_matches(const char *pattern, const char *name)
{
    const char *after_star = NULL, *retry = NULL;
    while (!ends_component(name)) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (ends_component(pattern) || !item_matches(&pattern, &name)) {
            if (!after_star)
                return false;
            take_character(&retry);
            pattern = after_star;
            name = retry;
        }
    }
    return ends_component(pattern + strspn(pattern, "*"));
}

static const char *next_component(const char *text)
{
    text += strcspn(text, "/");
    return text + (*text == '/');
}

static bool is_globstar(const char *pattern)
{
    return pattern[0] == '*' && pattern[1] == '*' && ends_component(pattern + 2);
}

/* Compares the plain characters that end the pattern, which settles most paths. */
static bool ending_differs(const char *pattern, const char *path)
{
    const char *wanted = pattern + strlen(pattern), *got = path + strlen(path);
    while (wanted > pattern && got > path) {
        char character = *--wanted;
        if (character == '*' || character == '?' || character == ']' || character == '/')
            return false;
        if (character != *--got)
            return true;
    }
    return false;
}

bool path_glob_match(const char *pattern, const char *path)
{
    if (ending_differs(pattern, path))
        return false;
    const char *after_star = NULL, *retry = NULL;
    while (*path) {
        if (is_globstar(pattern)) {
            after_star = pattern = next_component(pattern);
            retry = path;
            if (!*pattern)
                return true;
        } else if (*pattern && component_matches(pattern, path)) {
            pattern = next_component(pattern);
            path = next_component(path);
        } else if (after_star) {
            pattern = after_star;
            path = retry = next_component(retry);
        } else {
            return false;
        }
    }
    return !*pattern;
}

bool glob_may_match_under(const char *pattern, const char *folder)
{
    for (; *folder; folder = next_component(folder), pattern = next_component(pattern)) {
        if (is_globstar(pattern))
            return true;
        if (!*pattern || !component_matches(pattern, folder))
            return false;
    }
    return *pattern;
}

size_t glob_literal_length(const char *pattern)
{
    const char *slash = g_strrstr_len(pattern, (gssize)strcspn(pattern, GLOB_SPECIALS), "/");
    return slash ? (size_t)(slash - pattern) : 0;
}
