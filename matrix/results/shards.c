#include "matrix/results/shards.h"

#include <string.h>

#include "base/error.h"
#include "matrix/results/result_index.h"

bool shard_parse(const char *text, struct shard *shard, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 number, count;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, SHARDS_MAX, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &number, NULL))
        return error_set(error, "--shard %s: write I/N, with I from 1 to N and N at most %d", text,
                         SHARDS_MAX);
    *shard = (struct shard){ number, count };
    return true;
}

GPtrArray *shard_take(struct shard shard, const GPtrArray *cases,
                      json_t *(*definition)(const void *test_case), json_t *metadata)
{
    json_object_set_new(metadata, "cells", json_integer(cases->len));
    GPtrArray *taken = g_ptr_array_new();
    if (shard.count == 0) {
        /* g_ptr_array_copy would take over the function that frees the cases, too. */
        g_ptr_array_extend(taken, (GPtrArray *)cases, NULL, NULL);
        return taken;
    }
    g_autoptr(GChecksum) plan = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < cases->len; i++) {
        g_autoptr(json_t) whole = definition(cases->pdata[i]);
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, whole);
        g_checksum_update(plan, (const guchar *)text->str, (gssize)text->len);
        if (i % shard.count == shard.number - 1)
            g_ptr_array_add(taken, cases->pdata[i]);
    }
    json_object_set_new(metadata, "shard",
                        json_pack("{s:I, s:I, s:I, s:s}", "number", (json_int_t)shard.number,
                                  "count", (json_int_t)shard.count, "cells", (json_int_t)cases->len,
                                  "plan", g_checksum_get_string(plan)));
    json_object_set_new(metadata, "cells", json_integer(taken->len));
    return taken;
}

static json_t *shard_member(const run *shard, const char *key)
{
    return json_object_get(json_object_get(shard->metadata, "shard"), key);
}

/* Only a shard in which the target started can name its version, and so choose a baseline. */
static bool knows_version(const run *shard)
{
    return json_get_string(shard->metadata, "version") != NULL;
}

static bool same(const json_t *left, const json_t *right)
{
    return left == right || json_equal(left, right);
}

/* For want of a version, the shard lacks a fact that the other has. */
static bool cannot_know(const run *shard, const run *other, const char *key)
{
    return !knows_version(shard) && knows_version(other) && !json_get_string(shard->metadata, key);
}

static const char *first_mismatch(const run *one, const run *other)
{
    static const struct {
        const char *key, *words;
        bool needs_version;
    } metadata[] = {
        { "target", "targets", false },
        { "target_digest", "descriptions of the target", false },
        { "backend", "backends", false },
        { "mode", "modes", false },
        { "permatrix", "versions of permatrix", false },
        { "repeat", "--repeat counts", false },
        { "version", "versions of the target", true },
        { "baseline_digest", "baselines", true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(metadata); i++) {
        if (!(metadata[i].needs_version && cannot_know(other, one, metadata[i].key)) &&
            !same(json_object_get(one->metadata, metadata[i].key),
                  json_object_get(other->metadata, metadata[i].key)))
            return metadata[i].words;
    }
    if (!same(shard_member(one, "count"), shard_member(other, "count")))
        return "numbers of shards";
    return same(shard_member(one, "plan"), shard_member(other, "plan")) ? NULL : "cells or tables";
}

static bool check_shards(run *const *shards, const char *const *names, size_t count, size_t model,
                         GError **error)
{
    g_autofree const char **holders = g_new0(const char *, SHARDS_MAX + 1);
    json_int_t total = json_integer_value(shard_member(shards[model], "count"));
    for (size_t i = 0; i < count; i++) {
        json_int_t number = json_integer_value(shard_member(shards[i], "number"));
        const char *mismatch = first_mismatch(shards[model], shards[i]);
        if (number < 1 || number > SHARDS_MAX)
            return error_set(error, "%s is not a shard; run with --shard I/N", names[i]);
        if (mismatch)
            return error_set(error, "%s and %s are not shards of one run: they have different %s",
                             names[model], names[i], mismatch);
        if (holders[number])
            return error_set(error, "%s and %s are both shard %lld", holders[number], names[i],
                             (long long)number);
        if (!run_is_complete(shards[i]))
            return error_set(error, "%s did not finish; run that shard again", names[i]);
        holders[number] = names[i];
    }
    for (json_int_t number = 1; number <= MIN(total, SHARDS_MAX); number++) {
        if (!holders[number])
            return error_set(error, "shard %lld/%lld is missing", (long long)number,
                             (long long)total);
    }
    return true;
}

/* A glob of the baseline that matches a cell in no shard. */
static void add_unmatched(const run *merged, const run *model, json_t *stale)
{
    g_autoptr(result_index) result_index = result_index_new(merged);
    const char *glob;
    json_t *sentence;
    json_object_foreach (shard_member(model, "unmatched"), glob, sentence) {
        g_autoptr(GPtrArray) covered = result_index_match(result_index, glob);
        if (covered->len == 0)
            json_array_append(stale, sentence);
    }
}

run *shards_merge(run *const *shards, const char *const *names, size_t count, GError **error)
{
    size_t model = 0;
    while (model + 1 < count && !knows_version(shards[model]))
        model++;
    if (!check_shards(shards, names, count, model, error))
        return NULL;

    g_autoptr(run) merged = run_new(json_copy(shards[model]->metadata));
    json_t *planned = shard_member(shards[model], "cells");
    json_t *stale = json_array();
    json_object_set_new(merged->metadata, "stale", stale);
    json_object_set(merged->metadata, "cells", planned);
    json_object_del(merged->metadata, "shard");
    json_object_set_new(merged->metadata, "complete", json_false());
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GPtrArray) results = run_list(shards[i]);
        for (size_t r = 0; r < results->len; r++, added++)
            run_add(merged, result_copy(results->pdata[r]), NULL);
        json_array_extend(stale, json_object_get(shards[i]->metadata, "stale"));
    }
    add_unmatched(merged, shards[model], stale);
    if (added != (size_t)g_tree_nnodes(merged->results) ||
        added != (size_t)json_integer_value(planned)) {
        error_set(error, "the shards hold %d distinct cells of %lld; run them again",
                  g_tree_nnodes(merged->results), (long long)json_integer_value(planned));
        return NULL;
    }
    return g_steal_pointer(&merged);
}
