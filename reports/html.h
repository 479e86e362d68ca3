/* Runs side by side, as one HTML page that needs no other file and no network. */
#pragma once

#include "matrix/results/record.h"

/* The runs are of record. */
char *html_render(const GPtrArray *runs);
