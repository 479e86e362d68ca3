#include "base/glob.h"

#include <glib.h>
#include <string.h>

/*
 * The glob is read once, left to right, keeping the set of places in the text that it can have
 * reached. So no glob takes longer than its length times the text's.
 */
struct subject {
    const char *text;
    size_t length;
    bool goes_on; /* the text is only a prefix, so whatever reaches its end stays there */
};

static bool advance_by_byte(const struct subject *subject, bool *reached, char wanted)
{
    bool at_open_end = subject->goes_on && reached[subject->length];
    bool alive = false;
    for (size_t i = subject->length; i > 0; i--) {
        reached[i] = reached[i - 1] && (wanted == '?' || wanted == subject->text[i - 1]);
        alive |= reached[i];
    }
    reached[0] = false;
    reached[subject->length] |= at_open_end;
    return alive || at_open_end;
}

static bool advance(const struct subject *subject, bool *reached, const char *glob,
                    const char *end);

static bool advance_by_choice(const struct subject *subject, bool *reached, const char *choices,
                              const char *end)
{
    size_t size = subject->length + 1;
    g_autofree bool *start = g_memdup2(reached, size);
    g_autofree bool *each = g_malloc(size);
    memset(reached, false, size);
    bool alive = false;
    while (choices <= end) {
        const char *choice_end = choices + strcspn(choices, ",}");
        if (advance(subject, memcpy(each, start, size), choices, choice_end)) {
            alive = true;
            for (size_t i = 0; i < size; i++)
                reached[i] |= each[i];
        }
        choices = choice_end + 1;
    }
    return alive;
}

static bool advance(const struct subject *subject, bool *reached, const char *glob, const char *end)
{
    for (; glob < end; glob++) {
        const char *close = *glob == '{' ? memchr(glob, '}', (size_t)(end - glob)) : NULL;
        if (close) {
            if (!advance_by_choice(subject, reached, glob + 1, close))
                return false;
            glob = close;
        } else if (*glob == '*') {
            for (size_t i = 1; i <= subject->length; i++)
                reached[i] |= reached[i - 1];
        } else if (!advance_by_byte(subject, reached, *glob)) {
            return false;
        }
    }
    return true;
}

static bool match(const char *glob, const char *text, bool goes_on)
{
    for (; *glob && *text && !strchr("*?{", *glob); glob++, text++) {
        if (*glob != *text)
            return false;
    }
    const struct subject subject = { text, strlen(text), goes_on };
    g_autofree bool *reached = g_new0(bool, subject.length + 1);
    reached[0] = true;
    return advance(&subject, reached, glob, glob + strlen(glob)) && reached[subject.length];
}

bool glob_match(const char *glob, const char *text)
{
    return match(glob, text, false);
}

bool glob_may_start_with(const char *glob, const char *prefix)
{
    return match(glob, prefix, true);
}

bool glob_match_any(const char *const *globs, const char *text)
{
    for (size_t i = 0; globs && globs[i]; i++) {
        if (glob_match(globs[i], text))
            return true;
    }
    return false;
}

const char *glob_next_list(const char *from)
{
    const char *open = strchr(from, '{');
    return open && strchr(open, '}') ? open : NULL;
}

char **glob_split_list(const char *glob, const char *list)
{
    const char *close = strchr(list, '}');
    GPtrArray *globs = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const char *choice = list; choice != close;) {
        size_t length = strcspn(++choice, ",}");
        /* A choice's own opening brace is plain text, and stays so only inside a list. */
        bool stays_list = memchr(choice, '{', length);
        g_ptr_array_add(globs, g_strdup_printf("%.*s%.*s%s", (int)(list - glob) + stays_list, glob,
                                               (int)length, choice, close + !stays_list));
        choice += length;
    }
    return (char **)g_ptr_array_free(globs, FALSE);
}
