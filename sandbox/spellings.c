#include "sandbox/spellings.h"

#include <stdbool.h>
#include <string.h>

#include "sandbox/glob.h"

enum {
    MAX_STEPS = 4 * SPELLINGS_MAX
};

/* Steps over an escaped character or a class as a whole. */
static const char *next_item(const char *at)
{
    const char *close = *at == '[' ? glob_class_end(at) : NULL;
    return close ? close + 1 : at + 1 + (at[0] == '\\' && at[1]);
}

/* Finds the first pair of braces that holds no other. */
static bool find_choice(const char *path, const char **open, const char **close)
{
    *open = NULL;
    for (*close = path; **close; *close = next_item(*close)) {
        if (**close == '{')
            *open = *close;
        else if (**close == '}' && *open)
            return true;
    }
    return false;
}

static char *unescape(const char *path)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = path, *next; *at; at = next) {
        next = next_item(at);
        if (at[0] != '\\' || !at[1])
            g_string_append_len(plain, at, next - at);
        else
            g_string_append_printf(plain, strchr(GLOB_SPECIALS, at[1]) ? "[%c]" : "%c", at[1]);
    }
    return g_string_free(plain, false);
}

static void add_choices(GPtrArray *waiting, const char *path, const char *open, const char *close)
{
    const char *start = open + 1;
    for (const char *at = start; at <= close; at = next_item(at)) {
        if (at != close && *at != ',')
            continue;
        if (waiting->len > MAX_STEPS)
            return;
        g_ptr_array_add(waiting, g_strdup_printf("%.*s%.*s%s", (int)(open - path), path,
                                                 (int)(at - start), start, close + 1));
        start = at + 1;
    }
}

GStrv spellings_of(const char *path)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) found = g_ptr_array_new_null_terminated(1, g_free, true);
    g_ptr_array_add(waiting, g_strdup(path));
    g_ptr_array_add(found, g_strdup(path));
    for (size_t i = 0; i < waiting->len; i++) {
        if (waiting->len - i > SPELLINGS_MAX || waiting->len > MAX_STEPS)
            return NULL;
        const char *open, *close;
        if (find_choice(waiting->pdata[i], &open, &close)) {
            add_choices(waiting, waiting->pdata[i], open, close);
            continue;
        }
        g_autofree char *plain = unescape(waiting->pdata[i]);
        if (!g_ptr_array_find_with_equal_func(found, plain, g_str_equal, NULL))
            g_ptr_array_add(found, g_steal_pointer(&plain));
    }
    return (GStrv)g_ptr_array_free(g_steal_pointer(&found), false);
}
