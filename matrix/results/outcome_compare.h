/* Which way one outcome differs from another. */
#pragma once

#include "matrix/suite/outcome.h"

/* What two outcomes do not say for themselves. */
struct compare_terms {
    const char *const *litter; /* globs of effects that are different, not looser; may be NULL */
};

enum direction outcome_compare(const outcome *expected, const outcome *observed,
                               struct compare_terms terms);
