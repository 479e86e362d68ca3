/* One cell's result, as a line of results.jsonl holds it. */
#pragma once

#include "matrix/suite/suite.h"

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

/* Whose lack makes a case unsupported. */
enum lack {
    LACK_NONE,
    LACK_HOST,        /* of what the target, the mode or a user's own case needs */
    LACK_DESCRIPTION, /* the target's description has no such feature */
    LACK_TOOL,        /* a built-in case is about an optional tool or kernel feature */
    LACK_NAMESPACES,  /* a built-in case needs them, and the worlds are made without */
    LACK_CLAIM,       /* the sandbox does not claim the guarantee */
    LACKS,
};

/* NULL-terminated, indexed by the enum. */
extern const char *const lack_names[];

enum run_status {
    RUN_UNJUDGED,
    RUN_DIFFERS,
    RUN_CONFORMS,
    RUN_STATUSES,
};

typedef struct result {
    char *id;
    enum verdict verdict;
    enum direction direction;
    outcome *expected; /* as the table writes it; see result_expectation */
    outcome *observed;
    bool open[OUTCOME_FIELDS]; /* lists that differ from it, and that the row leaves open */
    bool may_not_start;        /* the command did not start, which the row permits */
    bool blocked;              /* the table says that the sandbox stops the command */
    bool unfinished;           /* the observation broke off, for the reason in `cause` */
    enum lack lack;
    bool declared; /* an unsupported cell that does not keep the run from conforming */
    bool scored;   /* a failure only lowers a score, unless it is looser */
    /* The rest may be NULL. */
    char *cause;             /* why it is broken, unsupported, flaky or known */
    char *reason;            /* why the table expects what it does */
    char *kind;              /* of that row: "safety" or "compatibility" */
    char *vendor, *page;     /* as from row_stance */
    char *follows;           /* of a guarantee: the id of one whose loss explains this one's too */
    char *source;            /* FILE:LINE of that table row */
    char *rerun;             /* the shell command that runs this cell alone */
    json_t *axes;            /* axis name to value */
    json_t *timeline;        /* objects with "event" and "text", in order */
    const struct cell *cell; /* for the judge; borrowed, and not stored */
} result;

/* Broken until judged, and with nothing observed. */
result *result_new(const char *id, const outcome *expected);
result *result_for_cell(const struct cell *cell);
result *result_copy(const result *original);
void result_free(result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(result, result_free)

/* For g_ptr_array_sort. */
int result_compare_ids(const void *left, const void *right);

/* What was expected, with what was observed in the places that the row leaves open. */
outcome *result_expectation(const result *result);

/* Sets a verdict that needs explaining. */
void result_set(result *result, enum verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether it differs from its table in a steady way: a finished failure, or a known one. */
bool result_deviates(const result *result);

/* Whether it is neither broken nor unsupported. */
bool result_was_judged(const result *result);

/* Whether its observation can stand for the target's behaviour: it passes, or deviates. */
bool result_is_steady(const result *result);

/* Whether it comes from `probe`, and so belongs to no suite. */
bool result_is_guarantee(const result *result);

/* Whether it is of a guarantee that something works, and not that something is blocked. */
bool result_must_work(const result *result);

/* Whether it fails, but only lowers a score. */
bool result_is_miss(const result *result);

/* The one answer to "does this fail the run?": the status of a run that held nothing else. */
enum run_status result_status(const result *result);

json_t *result_to_json(const result *result);
result *result_from_json(const json_t *object, GError **error);
