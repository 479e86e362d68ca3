/* The results of `probe` as a sandbox's scorecard, for a terminal. */
#pragma once

#include "matrix/results/run.h"

char *scorecard_render(const run *run);
