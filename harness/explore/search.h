/* The search: draws cells, has the oracles judge them, and shrinks what they object to. */
#pragma once

#include "harness/explore/finding.h"
#include "matrix/results/shards.h"

typedef struct search {
    /* What to do. All is borrowed. */
    grammar *grammar;       /* loses the productions that a testbed cannot do */
    GPtrArray *testbeds;    /* the tested one, and any to compare it with */
    bool checks_explain;    /* with this or a second testbed, only differences are findings */
    const GPtrArray *known; /* of causes */
    guint64 seed;
    struct shard shard;
    guint64 max_cells, max_findings; /* the first counts those of every shard */
    gint64 deadline_us;
    /* After each wave of cells with NULL, and for each new finding. False ends the search. */
    bool (*progress)(const struct search *search, const finding *found, GError **error);
    const void *data;

    /* What came of it, in cells. */
    size_t refused, asked, ran; /* by the tested target's answer */
    size_t unjudged, quiet, disclaimed;
    size_t unsteady; /* differed among other calls, but not alone */
    size_t unshrunk; /* were objected to, when the search ended */
    char *fault;     /* of the first that could not be judged */
    GPtrArray *findings;
    GPtrArray *left_out; /* ids of the productions that a testbed cannot do; NULL-terminated */
} search;

void search_clear(search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

/* After an error, such as an interruption, the results so far stand. */
bool search_run(search *search, GError **error);
