/* Splitting a run into shards, and putting their runs together again. */
#pragma once

#include "matrix/results/run.h"

enum {
    SHARDS_MAX = 10000
};

struct shard {
    size_t number; /* from 1 */
    size_t count;
};

/* Reads "I/N". */
bool shard_parse(const char *text, struct shard *shard, GError **error);

/*
 * The shard's cases, borrowed and dealt in turn; all of them if its count is 0. Notes their number
 * and the split in the metadata, with a digest of every case's definition.
 */
GPtrArray *shard_take(struct shard shard, const GPtrArray *cases,
                      json_t *(*definition)(const void *test_case), json_t *metadata);

/*
 * One run for all, to be marked complete once it is attached. Refuses shards that are missing,
 * repeated, unfinished or of other runs.
 */
run *shards_merge(run *const *shards, const char *const *names, size_t count, GError **error);
