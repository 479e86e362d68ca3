/*
 * Selectors pick cells. One is a table: each axis that it names must have one of the listed values,
 * each word under "is" must hold, and none under "not". A word is a tag of some axis value, a
 * trait of the target, or a term that the suite defines by further selectors.
 */
#pragma once

#include "matrix/suite/axis.h"

typedef struct vocabulary vocabulary;
struct selector;

/* The tags of the axes (a list of axis) and the files' terms and traits, of which the listed ones
 * hold. Borrows the axes and the files. */
vocabulary *vocabulary_new(const GPtrArray *axes, const GPtrArray *files, const char *const *traits,
                           GError **error);
void vocabulary_free(vocabulary *vocabulary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vocabulary, vocabulary_free)

/* The vocabulary owns the result. A NULL table selects everything. */
const struct selector *selector_compile(vocabulary *vocabulary, const toml_file *file,
                                        const json_t *table, GError **error);

bool selector_matches(const struct selector *selector, const struct point *point);

/* Such a selector may rightly pick nothing for this target. */
bool selector_names_trait(const struct selector *selector);
