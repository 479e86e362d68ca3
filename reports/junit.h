/* Results as JUnit XML, for CI systems. Only a pass is a plain test case. */
#pragma once

#include "matrix/results/run.h"

/* One test suite for each run (of run). */
char *junit_render(const GPtrArray *runs);
