/* A fixed set of words written as one string, "like this one", for tables. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool words_contain(const char *words, const char *word)
{
    size_t length = strlen(word);
    while (*words) {
        const char *end = strchrnul(words, ' ');
        if ((size_t)(end - words) == length && memcmp(words, word, length) == 0)
            return true;
        words = *end ? end + 1 : end;
    }
    return false;
}
