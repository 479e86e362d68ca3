/* Runs side by side, as one HTML page that needs no other file and no network. */
#pragma once

#include "matrix/results/run.h"

/* The runs are of run. */
char *html_render(const GPtrArray *runs);
