/*
 * Selectors pick cells. One is a table: each axis that it names must have one of the listed values,
 * each word under "is" must hold, and none under "not". A word is a tag of some axis value, or a
 * term that the suite defines by further selectors.
 */
#pragma once

#include "matrix/suite/axis.h"

typedef struct vocabulary vocabulary;
struct selector;

/* The tags of the axes (a list of axis) and the terms of the files. Borrows both. */
vocabulary *vocabulary_new(const GPtrArray *axes, const GPtrArray *files, GError **error);
void vocabulary_free(vocabulary *vocabulary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vocabulary, vocabulary_free)

/* The vocabulary owns the result. A NULL table selects everything. */
const struct selector *selector_compile(vocabulary *vocabulary, const toml_file *file,
                                        const json_t *table, GError **error);

bool selector_matches(const struct selector *selector, const struct point *point);
