/* One cell's result, as a line of results.jsonl holds it. */
#pragma once

#include "matrix/suite/outcome.h"

enum verdict {
    VERDICT_BROKEN, /* no judgement: set-up failed, time-out, crash */
    VERDICT_FAIL,
    VERDICT_FLAKY,
    VERDICT_UNSUPPORTED,
    VERDICT_KNOWN, /* fails as the baseline says */
    VERDICT_PASS,
    VERDICTS,
};

/* NULL-terminated, indexed by the enum. */
extern const char *const verdict_names[];

typedef struct result {
    char *id;
    enum verdict verdict;
    enum direction direction;
    outcome *expected;
    outcome *observed;
    bool declared; /* an unsupported cell that was foreseen, so that the run can still conform */
    bool scored;   /* belongs to a suite that gives a score: a failure does not fail the run */
    /* The rest may be NULL. */
    char *cause;      /* why it is broken, unsupported, flaky or known */
    char *reason;     /* why the table expects what it does */
    char *source;     /* FILE:LINE of that table row */
    char *rerun;      /* the shell command that runs this cell alone */
    json_t *axes;     /* axis name to value */
    json_t *timeline; /* objects with "event" and "text", in order */
} result;

/* Broken until judged, and with nothing observed. */
result *result_new(const char *id, const outcome *expected);
result *result_copy(const result *original);
void result_free(result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(result, result_free)

/* For g_ptr_array_sort. */
int result_compare_ids(const void *left, const void *right);

/* Sets the verdict to pass or fail, and the direction, from the two outcomes. */
void result_judge(result *result, const char *const *litter);

/* Sets a verdict that needs explaining. */
void result_set(result *result, enum verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether the cell was observed and differs from its table in that direction. */
bool result_fails(const result *result, enum direction direction);

/* Whether it differs from its table in a steady way: a failure, or a known one. */
bool result_deviates(const result *result);

/*
 * One result for two runs of a cell; takes both. Runs that disagree are flaky, and keep the looser
 * observation. A run with no judgement makes a pass broken, and a failure flaky.
 */
result *result_combine(result *first, result *second);

json_t *result_to_json(const result *result);
result *result_from_json(const json_t *object, GError **error);
