/* Describing a set of cells in few words: as groups, each a choice of values for every axis. */
#pragma once

#include "matrix/results/result.h"

typedef struct cell_summary cell_summary;

struct cell_group {
    size_t cells;  /* of the set, not counting those of earlier groups */
    char *glob;    /* matches the ids in the group */
    char *wording; /* "matrix: policy never; class not read" */
};

/*
 * The results (borrowed, sorted by id) are all the cells that there are. If they may be only some,
 * pass false, and no glob will stand for values that it has not seen.
 */
cell_summary *cell_summary_new(const GPtrArray *results, bool are_all);
void cell_summary_free(cell_summary *cell_summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cell_summary, cell_summary_free)

/* An array of struct cell_group that holds every member (a result of the summary) and no other
 * result. */
GArray *cell_summary_describe(const cell_summary *cell_summary, const GPtrArray *members);
