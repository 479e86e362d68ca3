/* What changed between two runs: their cells grouped by the kind of change, looser ones first. */
#pragma once

#include "matrix/results/cell_summary.h"
#include "matrix/results/run.h"

/* The first three are as in enum direction. */
enum change_kind {
    CHANGE_LOOSER,
    CHANGE_STRICTER,
    CHANGE_DIFFERENT,
    CHANGE_ADDED,    /* only the second run judged the cell */
    CHANGE_UNJUDGED, /* the second run did not, so a change may be hiding there */
    CHANGE_KINDS,
};

extern const char *const change_kind_names[CHANGE_KINDS];

struct change {
    enum change_kind kind; /* the loosest among its cells */
    char *summary;         /* "was rejected, now asks" */
    GPtrArray *cells;      /* of result: the second run's, or the first's if it has none */
    GArray *groups;        /* of struct cell_group */
};

typedef struct changes {
    GArray *list; /* of struct change; each cell is in at most one */
    size_t cells[CHANGE_KINDS];
    size_t unchanged;
    size_t unsupported; /* in both runs, as declared */
    size_t only_litter; /* among the different ones */
    bool complete;      /* both runs finished */
} changes;

/* Borrows from the runs. Compares what was observed, whatever the tables said of it. */
changes *changes_between(const run *before, const run *after);
void changes_free(changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(changes, changes_free)

/* Which changes count. */
enum changes_scope {
    CHANGES_ANY,
    CHANGES_BEYOND_LITTER,
    CHANGES_LOOSER,
};

/* The one answer to "did these differ?". A change stands, whatever could not be compared. */
enum run_status changes_status(const changes *changes, enum changes_scope scope);
