/* A run as plain text: each cell that needs attention, a grid for each suite, and the totals. */
#pragma once

#include "matrix/results/run.h"

char *terminal_render(const run *run);
