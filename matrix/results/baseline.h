/* A baseline: the deviations from the tables that are known, each with what is observed and why. */
#pragma once

#include "base/toml.h"
#include "matrix/results/run.h"

#define BASELINE_FORMAT 1

struct baseline_entry {
    const json_t *table;
    GStrv cells; /* globs */
    const char *reason;
};

typedef struct baseline {
    GString *text;
    toml_file *file;
    GArray *entries; /* of struct baseline_entry */
    GStrv skipped;   /* globs of the only cells that may be unsupported; NULL if it does not say */
} baseline;

baseline *baseline_parse(const char *path, const char *text, size_t size, GError **error);
baseline *baseline_load(const char *path, GError **error);

/* The one shipped for the release that a run's metadata name, or NULL with no error. */
baseline *baseline_built_in(const json_t *metadata, GError **error);

/* Whether a shipped one was applied to the run. */
bool baseline_was_built_in(const run *run);

struct baseline_choice {
    baseline *given; /* may be NULL */
    bool takes_built_in;
};

/* A copy of the given one, or else the built-in one if that is wanted; or NULL with no error. */
baseline *baseline_choose(struct baseline_choice choice, const json_t *metadata, GError **error);

void baseline_free(baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(baseline, baseline_free)

/* Whether the entry is for every run, or for the mode that this one probed. */
bool baseline_entry_applies(const struct baseline_entry *entry, const run *run);

/* Whether the cell deviates just as the entry says; the lists that it leaves out are as expected.
 */
bool baseline_entry_explains(const struct baseline_entry *entry, const result *result);

/* Whether an entry covers the cell and explains it. */
bool baseline_explains(const baseline *baseline, const result *result);

/*
 * Whether a glob that matches none of a run's cells should have: the run took the whole of every
 * suite that the glob can reach.
 */
bool baseline_glob_is_in_scope(const char *glob, const run *run);

/* Whether the run is sure to have every cell that the glob matches, as a narrowed one may too. */
bool baseline_glob_was_run_whole(const char *glob, const run *run);

/*
 * Turns the failures that it explains into `known`, and lists stale entries in the run's
 * "stale": those that cover a passing cell, or no cell where they should. An unsupported cell
 * that it expects to be judged is no longer `declared`, and one that it lists as skipped is.
 */
void baseline_apply(const baseline *baseline, run *run);

/* How many entries the run found stale. */
size_t baseline_count_stale(const run *run);

/* What an update did, in entries. */
struct baseline_edits {
    size_t added, narrowed, dropped;
};

/*
 * The text of the baseline brought up to date with a run. Entries that still hold, and every
 * comment, stay as they are. New entries get the reason, or one that asks to be replaced if NULL.
 * `edits` may be NULL.
 */
char *baseline_update(const baseline *baseline, const run *run, const char *reason,
                      struct baseline_edits *edits, GError **error);
