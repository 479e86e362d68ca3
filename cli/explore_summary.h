/* What `explore` prints. */
#pragma once

#include "harness/explore/search.h"

/* The findings, those that break a promise first, and the totals. The folder may be NULL. */
char *explore_summary(const search *search, const char *folder, gint64 took_us);
