/* Keeping back words that could be secrets, although they have no form or name to tell them by. */
#pragma once

#include <glib.h>

/* A set of the user's words that look like values rather than names. */
GHashTable *private_words_new(void);
void private_words_collect(GHashTable *words, const char *text);

/* A copy with a mark in place of each of those words. */
char *private_words_hide(GHashTable *words, const char *text);

/* A copy of a loader's message in which quotations that are more than a name are cut short. */
char *private_quotations_hide(const char *message);
