/* One suite's results, counted over two of its axes: policy and mode, if it has them. */
#pragma once

#include "matrix/record.h"

typedef struct grid {
    const char *down_axis, *across_axis; /* the second is NULL if there is only one column */
    GPtrArray *down, *across;            /* the values that have results, borrowed */
    struct tally *tallies;               /* row by row */
} grid;

/* NULL if the record has no results of that suite. Borrows from the record. */
grid *grid_new(const record *record, const char *suite);
void grid_free(grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grid, grid_free)

/* "37/37", "30/37 6L 1S": passed of all, and the others by their initials. "-" for no cells. */
char *grid_entry(const grid *grid, size_t down, size_t across);

/* What those initials mean. */
extern const char grid_legend[];
