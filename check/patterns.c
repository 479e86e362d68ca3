#include "check/patterns.h"

#include <string.h>

enum {
    SAMPLE_MAX_DEPTH = 16
};

static const GRegex *compiled(const char *pattern)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(g_str_hash, g_str_equal);
    void *regex = NULL;
    if (pattern && !g_hash_table_lookup_extended(known, pattern, NULL, &regex)) {
        regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_hash_table_insert(known, g_strdup(pattern), regex);
    }
    return regex;
}

bool pattern_finds(const char *pattern, const char *text)
{
    return text && compiled(pattern) && g_regex_match(compiled(pattern), text, 0, NULL);
}

char *pattern_group(const char *pattern, const char *name, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !compiled(pattern) || !g_regex_match(compiled(pattern), text, 0, &match))
        return NULL;
    g_autofree char *group = g_match_info_fetch_named(match, name);
    return group && *group ? g_steal_pointer(&group) : NULL;
}

GPtrArray *pattern_find_all(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(compiled(pattern), text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, g_match_info_get_match_count(match) - 1));
    return found;
}

char *pattern_replace(const char *pattern, const char *text, const char *replacement)
{
    char *replaced = g_regex_replace(compiled(pattern), text, -1, 0, replacement, 0, NULL);
    return replaced ? replaced : g_strdup(text);
}

static char sample_escape(char letter)
{
    if (letter == 's' || letter == 'W')
        return ' ';
    if (letter == 'd')
        return '1';
    if (strchr("wSD", letter))
        return 'x';
    return strchr("bBAzZ<>", letter) ? '\0' : letter;
}

/* The cursor stands after the opening bracket. */
static char sample_class(const char **cursor)
{
    const char *start = *cursor, *end = start + (*start == '^');
    for (end += *end == ']'; *end && *end != ']'; end++) {
        const char *name_end = g_str_has_prefix(end, "[:") ? strstr(end, ":]") : NULL;
        end = name_end ? name_end + 1 : end + (*end == '\\' && end[1]);
    }
    *cursor = end + (*end != '\0');
    if (g_str_has_prefix(start, "[:"))
        return g_str_has_prefix(start, "[:space") || g_str_has_prefix(start, "[:blank") ? ' ' : 'x';
    if (*start == '^')
        return 'x';
    return (char)(*start == '\\' && start[1] ? sample_escape(start[1]) : *start);
}

static void sample_alternative(const char **cursor, GString *sample, unsigned depth);

static void sample_group(const char **cursor, GString *sample, unsigned depth)
{
    size_t before = sample->len;
    bool only_looks = g_str_has_prefix(*cursor, "?!") || g_str_has_prefix(*cursor, "?<") ||
                      g_str_has_prefix(*cursor, "?=");
    if (**cursor == '?')
        *cursor += strspn(*cursor, only_looks ? "?!<=" : "?isxm") + ((*cursor)[1] == ':');
    sample_alternative(cursor, sample, depth + 1);
    size_t kept = only_looks ? before : sample->len;
    while (**cursor == '|') {
        ++*cursor;
        sample_alternative(cursor, sample, depth + 1);
    }
    g_string_truncate(sample, kept);
    *cursor += **cursor == ')';
}

/* Leaves the cursor at the '|' or ')' that ends the alternative, or at the end. */
static void sample_alternative(const char **cursor, GString *sample, unsigned depth)
{
    while (**cursor && **cursor != '|' && (**cursor != ')' || depth == 0)) {
        size_t before = sample->len;
        char letter = *(*cursor)++;
        bool is_any = letter == '.';
        if (letter == '(' && depth < SAMPLE_MAX_DEPTH)
            sample_group(cursor, sample, depth);
        else if (letter == '[')
            letter = sample_class(cursor);
        else if (letter == '\\' && **cursor)
            letter = sample_escape(*(*cursor)++);
        else if (letter == '^' || letter == '$' || letter == '*')
            letter = '\0';
        if (letter && letter != '(')
            g_string_append_c(sample, letter);

        bool is_optional = **cursor == '*' || **cursor == '?';
        bool repeats = **cursor == '*' || **cursor == '+';
        /* A gap is where words part; anything else that may be left out, is. */
        if (is_optional || (is_any && repeats))
            g_string_append(g_string_truncate(sample, before),
                            repeats && (is_any || letter == ' ') ? " " : "");
        *cursor += strspn(*cursor, "*+?");
        if (**cursor == '{' && g_ascii_isdigit((*cursor)[1]))
            *cursor += strspn(*cursor, "{}," G_CSET_DIGITS);
    }
}

GPtrArray *pattern_samples(const char *pattern)
{
    GPtrArray *samples = g_ptr_array_new_with_free_func(g_free);
    for (const char *cursor = pattern; *cursor; cursor += *cursor == '|') {
        g_autoptr(GString) sample = g_string_new(NULL);
        sample_alternative(&cursor, sample, 0);
        g_autofree char *valid = g_utf8_make_valid(g_strstrip(sample->str), -1);
        if (*valid)
            g_ptr_array_add(samples, pattern_replace(" +", valid, " "));
    }
    return samples;
}
