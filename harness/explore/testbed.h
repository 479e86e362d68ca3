/* A target that measures samples. Requests pile up, so that one launch can serve many. */
#pragma once

#include "harness/explore/batch.h"
#include "harness/selection.h"

struct measurement {
    sample sample;
    enum manner manner;
    bool is_pending;
    /* All three are NULL if it was not tried. See batch.h for the first two. */
    outcome *gist;
    outcome *whole; /* NULL among other calls */
    char *fault;
};

typedef struct testbed {
    const grammar *grammar;
    selection *selection;
    size_t workers;
    /* Private. */
    char *program;
    program_needs *needs;
    struct world_spec world;
    GHashTable *measurements;
    GPtrArray *pending;
} testbed;

/* Finds or installs the program of a selection whose target is loaded. Borrows both. */
testbed *testbed_new(const grammar *grammar, selection *selection, char **expose, size_t workers,
                     GError **error);
void testbed_free(testbed *testbed);

/* Whether the description maps, and the host has, what a production's keys ask for. */
bool testbed_fits(const testbed *testbed, const json_t *keys);

/* The same request gives the same measurement, which lasts until testbed_forget. */
const struct measurement *testbed_request(testbed *testbed, sample sample, enum manner manner);

/* Leaves none pending. Those that had not begun by the deadline stay untried. Errors are
 * pool_run's. */
bool testbed_run(testbed *testbed, gint64 deadline_us, GError **error);

void testbed_forget(testbed *testbed);
