/* A run's results, and the folder that stores them as run.json and results.jsonl. */
#pragma once

#include "matrix/results/result.h"

enum {
    RECORD_FORMAT = 1,
    RECORD_MAX_BYTES = 1024 * 1024 * 1024,
};

typedef struct record {
    json_t *facts;  /* run.json; "complete" is false until every planned cell has its result */
    GTree *results; /* id to result */
    /* Private. */
    char *folder;
    int lock_fd;
    int journal_fd;
} record;

struct tally {
    size_t total;
    size_t verdicts[VERDICTS];
    size_t failures[DIRECTION_NONE]; /* of the verdict fail, by direction */
    size_t undeclared;               /* unsupported, and not foreseen */
    size_t misses;                   /* failures of scored suites, counted nowhere else */
};

void tally_add(struct tally *tally, const result *result);

/* Takes the facts, and adds the format version. */
record *record_new(json_t *facts);
void record_free(record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(record, record_free)

/*
 * From now on each result goes to the folder as it is added, so that a killed run leaves readable
 * ones. Refuses a folder that holds anything but an earlier run's files, or that a run is using.
 */
bool record_attach(record *record, const char *folder, GError **error);

/* Takes the result, which replaces any of the same id. */
bool record_add(record *record, result *result, GError **error);

/* Rewrites the attached folder, if any, with the results sorted and the facts as they now are. */
bool record_save(record *record, GError **error);

/* Reads a folder, finished or not. A newer format is refused. */
record *record_load(const char *folder, GError **error);

/* Reads each of a NULL-terminated list of folders, into an array of record. */
GPtrArray *record_load_all(const char *const *folders, GError **error);

bool record_is_complete(const record *record);

/* Whether cells of its suites may be absent: under --only or --shard, or after an interruption. */
bool record_is_partial(const record *record);

/* A copy of an outcome of this run, less the effects that its target declares as litter. */
outcome *record_without_litter(const record *record, const outcome *observed);

result *record_find(const record *record, const char *id);

/* The results, borrowed and sorted by id. */
GPtrArray *record_list(const record *record);

struct tally record_tally(const record *record);

/* Sentences on what keeps the run from conforming apart from its cells' verdicts. */
GPtrArray *record_problems(const record *record);

enum standing {
    STANDING_UNJUDGED,
    STANDING_DIFFERS,
    STANDING_CONFORMS,
};

/* The run as a whole. A difference that was seen stands, whatever could not be judged beside it. */
enum standing record_standing(const record *record);
