/* A run's results, and the folder that stores them as run.json and results.jsonl. */
#pragma once

#include "matrix/results/result.h"

enum {
    RUN_FORMAT = 1,
    RUN_MAX_BYTES = 1024 * 1024 * 1024,
};

typedef struct run {
    json_t *metadata; /* run.json; "complete" is false until every planned cell has its result */
    GTree *results;   /* id to result */
    char *folder;     /* where it is being stored, or NULL */
    /* Private. */
    int lock_fd;
    int journal_fd;
} run;

struct tally {
    size_t total;
    size_t guarantees; /* of the total */
    size_t verdicts[VERDICTS];
    size_t failures[DIRECTION_NONE]; /* of the verdict fail, by direction */
    size_t known[DIRECTION_NONE];
    size_t lacks[LACKS]; /* of the verdict unsupported */
    size_t unsteady;     /* neither a pass, a deviation nor a permitted skip */
    size_t statuses[RUN_STATUSES];
    size_t promised, disclaimed; /* deviations from a row that cites the vendor */
    size_t misses;               /* failures of scored suites, counted nowhere else */
};

void tally_add(struct tally *tally, const result *result);

/* Takes the metadata, and adds the format version. */
run *run_new(json_t *metadata);
void run_free(run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run, run_free)

/*
 * From now on each result goes to the folder as it is added, so that a killed run leaves readable
 * ones. Refuses a folder that holds anything but an earlier run's files, or that a run is using.
 */
bool run_attach(run *run, const char *folder, GError **error);

/*
 * Marks the earlier run in a folder as outdated, so that nothing takes it for the success of one
 * that is about to start. Keeps its results, and leaves alone a folder that holds no run.
 */
bool run_outdate(const char *folder, GError **error);

/* Takes the result, which replaces any of the same id. */
bool run_add(run *run, result *result, GError **error);

/* Rewrites the attached folder, if any, with the results sorted and the metadata as they now are.
 */
bool run_save(run *run, const char *junit, GError **error);

/* Reads a folder, finished or not. A newer format is refused. */
run *run_load(const char *folder, GError **error);

/* Reads each of a NULL-terminated list of folders, into an array of run. */
GPtrArray *run_load_all(const char *const *folders, GError **error);

bool run_is_complete(const run *run);

/* Whether cells of its suites may be absent: under --only or --shard, or after an interruption. */
bool run_is_partial(const run *run);

/* A copy of an outcome of this run, less the effects that its target declares as litter. */
outcome *run_without_litter(const run *run, const outcome *observed);

result *run_find(const run *run, const char *id);

/* The results, borrowed and sorted by id. */
GPtrArray *run_list(const run *run);

struct tally run_tally(const run *run);

/* Sentences on what keeps the run from conforming apart from its cells' verdicts. */
GPtrArray *run_problems(const run *run);

/* The run as a whole. A difference that was seen stands, whatever could not be judged beside it. */
enum run_status run_status(const run *run);
