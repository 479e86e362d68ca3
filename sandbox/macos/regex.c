#include "sandbox/macos/regex.h"

#include <glib.h>
#include <string.h>

#include "sandbox/glob.h"

#define IN_NAME "[^/]"
#define AND_BELOW "(/|$)"
/* One character that is not printable ASCII, as up to four bytes. */
#define OTHER_CHARACTER "[^ -~][^ -~]?[^ -~]?[^ -~]?"

static void append_literal(GString *regex, char byte)
{
    if (strchr("\\.[]()*+?{}|^$", byte))
        g_string_append_c(regex, '\\');
    g_string_append_c(regex, byte);
}

static GString *start_in(const char *folder)
{
    GString *regex = g_string_new("^");
    for (const char *at = g_str_equal(folder, "/") ? "" : folder; *at; at++)
        append_literal(regex, *at);
    return g_string_append_c(regex, '/');
}

static bool is_printable_ascii(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

/* Lists what the class holds, since dialects differ on how punctuation is written in brackets. */
static void append_class(GString *regex, const char *class)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    g_string_append_c(regex, '(');
    for (char name[2] = " "; g_ascii_isprint(*name); ++*name) {
        if (*name == '/' || !path_glob_match(class, name))
            continue;
        if (g_ascii_isalnum(*name)) {
            g_string_append(plain, name);
        } else {
            append_literal(regex, *name);
            g_string_append_c(regex, '|');
        }
    }
    if (plain->len > 0)
        g_string_append_printf(regex, "[%s]|", plain->str);
    bool is_empty = g_str_has_suffix(regex->str, "(");
    if (is_empty || strchr("!^", class[1]) || !is_printable_ascii(class))
        g_string_append(regex, OTHER_CHARACTER "|");
    regex->str[regex->len - 1] = ')';
}

static void append_component(GString *regex, const char *component)
{
    for (const char *at = component; *at; at++) {
        const char *close = *at == '[' ? glob_class_end(at) : NULL;
        if (close) {
            g_autofree char *class = g_strndup(at, (size_t)(close + 1 - at));
            append_class(regex, class);
            at = close;
        } else if (*at == '*') {
            g_string_append(regex, IN_NAME "*");
            at += strspn(at, "*") - 1;
        } else if (*at == '?') {
            g_string_append(regex, "(" IN_NAME "|" OTHER_CHARACTER ")");
        } else {
            append_literal(regex, *at);
        }
    }
}

char *regex_for_glob(const char *folder, const char *pattern)
{
    GString *regex = start_in(folder);
    g_auto(GStrv) components = g_strsplit(pattern, "/", -1);
    for (char **component = components; *component; component++) {
        bool is_last = !component[1];
        if (g_str_equal(*component, "**") && !is_last) {
            g_string_append(regex, "(" IN_NAME "+/)*");
            continue;
        }
        append_component(regex, *component);
        g_string_append(regex, is_last ? AND_BELOW : "/");
    }
    return g_string_free(regex, false);
}

char *regex_for_any_case(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    GString *regex = start_in(folder);
    for (const char *at = strrchr(path, '/') + 1; *at; at++) {
        char lower = g_ascii_tolower(*at), upper = g_ascii_toupper(*at);
        /* Unicode folds the long s and the Kelvin sign into ASCII. */
        const char *twin = lower == 's' ? "\u017f" : lower == 'k' ? "\u212a" : NULL;
        if (twin)
            g_string_append_printf(regex, "([%c%c]|%s)", lower, upper, twin);
        else if (lower != upper)
            g_string_append_printf(regex, "[%c%c]", lower, upper);
        else
            append_literal(regex, *at);
    }
    return g_string_free(g_string_append(regex, AND_BELOW), false);
}
