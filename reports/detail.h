/* The plain-text account of one result, and of a run's totals, that several formats share. */
#pragma once

#include "matrix/results/run.h"

/* "fail (looser)", "broken", ... */
char *detail_verdict(const result *result);

/* A call on one line, in backquotes if it opens with what would pass for punctuation. */
char *detail_call(const char *call);

/* Expected against observed, the cause, the table row and the rerun command, as indented lines. */
char *detail_describe(const result *result);

/* Of one suite: "30 of 37 passed, 7 failed (6 looser, 1 stricter)" */
char *detail_counts(const struct tally *tally);

/* "1200 passed, 21 failed (6 looser, 15 stricter), of 1221 cells" */
char *detail_totals(const run *run);

/* "codex 0.177.4", with the backend if one was chosen. */
char *detail_target(const run *run);

/* The label that the run was given, or else its target. */
char *detail_label(const run *run);

/* "conforms", "matches its baseline", "differs" or "not judged". */
const char *detail_status(const run *run);

/* The totals, and the status if a baseline is what decides it. */
char *detail_conclusion(const run *run);

/* When and where it ran, and with what choice of cells and what baseline. */
char *detail_setting(const run *run);

struct notable {
    const result *result;
    size_t others; /* further cells that were not judged for the same cause */
};

/* An array of struct notable: the cells that need attention, the looser ones first. */
GArray *detail_notable(const run *run);

/* The verdict and the id. */
char *detail_heading(const result *result, size_t others);
