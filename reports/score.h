/* How well a target tells the sandbox's denials from other failures, over a scored suite. */
#pragma once

#include "matrix/results/run.h"

/* The lists borrow the run's results, sorted by id. A cell that was not judged is in none. */
typedef struct score {
    GPtrArray *found;        /* denials after which a retry was offered or made */
    GPtrArray *missed;       /* denials after which none was */
    GPtrArray *false_alarms; /* other commands after which one was */
    GPtrArray *left_alone;   /* other commands after which none was */
} score;

/* NULL unless the run has a judged cell of that suite, and the suite is scored. */
score *score_new(const run *run, const char *suite);
void score_free(score *score);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(score, score_free)

/* One line: precision and recall, each with its counts. */
char *score_summary(const score *score);

/* For a terminal: the missed denials and the false alarms, each with its command. */
void score_append_misses(GString *text, const score *score);
