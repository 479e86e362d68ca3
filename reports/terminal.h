/* A run as plain text: a line for each suite, the matrix's grid, and what needs attention. */
#pragma once

#include "matrix/results/run.h"

char *terminal_render(const run *run);
