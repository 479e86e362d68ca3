/* The expected tables as a manual of behaviour, in Markdown. */
#pragma once

#include "matrix/suite/suite.h"

/* The suites are of suite. */
char *manual_render(const GPtrArray *suites);
