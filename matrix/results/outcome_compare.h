/* Which way one outcome differs from another. */
#pragma once

#include "matrix/suite/outcome.h"

/* What two outcomes do not say for themselves. */
struct compare_terms {
    const char *const *litter; /* globs of effects that are different, not looser; may be NULL */
    bool blocked; /* the expected attempt is one that the sandbox stops, not one that it lets run */
    bool unfinished; /* the observation broke off, so that what it lacks means nothing */
};

/*
 * Strictness is one ladder: refused or blocked, then asked, then done in a sandbox, then done
 * outside one. A step up it is looser, and so is a misleading prompt, or a hook or reviewer that
 * was passed over. An unfinished observation is looser or else DIRECTION_NONE.
 */
enum direction outcome_compare(const outcome *expected, const outcome *observed,
                               struct compare_terms terms);
