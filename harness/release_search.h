/* Finds the npm releases in which some cases changed, or judges one build for `git bisect`. */
#pragma once

#include "harness/bisection.h"
#include "harness/run_plan.h"

struct release_search {
    const run_plan *plan;
    selection *selection;  /* its description names a package */
    const char *from, *to; /* exact versions */
    /* Gets a line on each release that was tried. */
    void (*note)(const char *line);
    /* Gets each change. It came in `last`, or in an unjudged release from `first` on. */
    void (*found)(const char *first, const char *last, const run *before, const run *after);
};

/*
 * Goes on after a change until the cases behave as in the last release. False unless every change
 * was pinned to one release; the error is then set, unless `found` or `note` has told the reason.
 */
bool release_search_run(const struct release_search *search, GError **error);

/* Whether the build behaves as in the earlier run, or with NULL as the tables say. */
enum bisection_answer release_search_judge(const run *now, const run *earlier, GError **error);
