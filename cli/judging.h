/* What the commands that run cells share: their common options, the record, the exit status. */
#pragma once

#include "cli/cli.h"
#include "harness/pool.h"
#include "harness/world/program.h"
#include "matrix/results/baseline.h"

typedef struct judging {
    /* Options. */
    char **only;
    char **expose;
    char *out;
    int jobs;
    bool jobs_given;
    gboolean no_isolation;
    gboolean no_baseline;
    baseline *baseline; /* from --baseline */
    /* From judging_begin on. */
    record *record;
    char *rerun; /* the command line that, with --only ID, runs one cell again */
    gint64 progress_shown_us;
} judging;

void judging_clear(judging *judging);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(judging, judging_clear)

/* cli_parse, with the common options added to the command's own. */
void judging_parse(judging *judging, const struct cli_usage *usage, int *argc, char ***argv);

/* Whether --only admits the id. */
bool judging_selects(const judging *judging, const char *id);

/* Fails if a glob of --only matches none of the ids, since a typo would shrink the run unseen. */
bool judging_check_only(const judging *judging, const GPtrArray *ids, GError **error);

/* Adds --expose to the needs, and describes the worlds that the options ask for. */
bool judging_world(const judging *judging, program_needs *needs, struct world_spec *world,
                   GError **error);

/* Starts the record for that many cells. Takes the facts (target, version, ...); adds the host's.
 */
bool judging_begin(judging *judging, json_t *facts, size_t cells, GError **error);

/* Takes the result, gives it its rerun command, stores it and updates the progress line. */
bool judging_add(judging *judging, result *result, GError **error);

/*
 * Applies the baseline, stores the record, prints it with the renderer, and returns the exit
 * status. `stopped` is the error that ended the run early, or NULL.
 */
int judging_end(judging *judging, char *(*render)(const record *), const GError *stopped);

/* The exit status that a record deserves. */
enum exit_status judging_status(const record *record);
