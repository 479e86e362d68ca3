/* What a denied path may mean to somebody who is used to a shell's or ripgrep's patterns. */
#pragma once

#include <glib.h>

enum {
    SPELLINGS_MAX = 256
};

/*
 * The path as it stands, since a name may hold braces or backslashes, and then each choice among
 * its "{a,b}", with "\*" as "[*]". NULL if there are too many.
 */
GStrv spellings_of(const char *path);
