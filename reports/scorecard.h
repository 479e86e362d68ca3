/* The results of `probe` as a sandbox's scorecard, for a terminal. */
#pragma once

#include "matrix/results/run.h"

char *scorecard_render(const run *run);

/* What the letters of the classes mean, as whole lines. */
extern const char scorecard_legend[];
