/* Describing a set of cells in few words: as boxes, each a choice of values for every axis. */
#pragma once

#include "matrix/result.h"

typedef struct cover cover;

struct box {
    size_t cells;  /* of the set, not counting those of earlier boxes */
    char *glob;    /* matches the ids in the box */
    char *wording; /* "matrix: policy never; class not read" */
};

/*
 * The results (borrowed, sorted by id) are all the cells that there are. If they may be only some,
 * pass false, and no glob will stand for values that it has not seen.
 */
cover *cover_new(const GPtrArray *results, bool are_all);
void cover_free(cover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cover, cover_free)

/* An array of struct box that holds every member (a result of the cover) and no other result. */
GArray *cover_describe(const cover *cover, const GPtrArray *members);
