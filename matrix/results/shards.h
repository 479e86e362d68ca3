/* Splitting a run into shards, and putting their records together again. */
#pragma once

#include "matrix/results/record.h"

enum {
    SHARDS_MAX = 10000
};

struct shard {
    size_t number; /* from 1 */
    size_t count;
};

/* Reads "I/N". */
bool shard_parse(const char *text, struct shard *shard, GError **error);

/* The shard's cells (struct cell, borrowed), dealt in turn. Notes the split in the facts. */
GPtrArray *shard_take(struct shard shard, const GPtrArray *cells, json_t *facts);

/* One record for all. Refuses shards that are missing, repeated, unfinished or of other runs. */
record *shards_merge(record *const *shards, const char *const *names, size_t count, GError **error);
