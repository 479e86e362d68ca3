/* How agents' answers changed from release to release, as one HTML page with no script. */
#pragma once

#include "matrix/results/run.h"

/* The runs are of run, in any order. */
char *history_render(const GPtrArray *runs);
