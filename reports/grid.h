/* One suite's results, counted over two of its axes: policy and mode, if it has them. */
#pragma once

#include "matrix/results/run.h"

/*
 * The printable texts of the table, row by row, with the headings first; NULL if the suite has no
 * results. An entry is like "37/37" or "30/37 6L 1S": passed of all, the others by their initials.
 */
GPtrArray *grid_texts(const run *run, const char *suite, size_t *columns);

/* What the initials mean that those results give rise to. */
char *grid_legend(const struct tally *tally);
