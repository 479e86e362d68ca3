/* Finds the results that a glob covers, without trying each of many globs on every id. */
#pragma once

#include "matrix/results/run.h"

typedef struct result_index result_index;

/* The run must outlive it, and gain or lose no result meanwhile. */
result_index *result_index_new(const run *run);
void result_index_free(result_index *result_index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(result_index, result_index_free)

/* In the order of their ids. The results are borrowed. */
GPtrArray *result_index_match(const result_index *result_index, const char *glob);
