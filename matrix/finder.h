/* Finds the results that a glob covers, without trying each of many globs on every id. */
#pragma once

#include "matrix/record.h"

typedef struct finder finder;

/* The record must outlive it, and gain or lose no result meanwhile. */
finder *finder_new(const record *record);
void finder_free(finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(finder, finder_free)

/* In the order of their ids. The results are borrowed. */
GPtrArray *finder_match(const finder *finder, const char *glob);
