/* The changes between two runs, for people and for programs. */
#pragma once

#include "matrix/results/changes.h"

/* With `lists_cells`, each group is followed by its ids. */
char *changelog_render(const changes *changes, const run *before, const run *after,
                       bool lists_cells);

/* "69 looser, 12 stricter, 253 unchanged" */
char *changelog_totals(const changes *changes);

json_t *changelog_to_json(const changes *changes);
