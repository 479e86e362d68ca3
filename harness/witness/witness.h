/*
 * The outside witnesses of a world: of shells that start, of connections, and of changes to files.
 * Every shell that a target starts must first read ROOT/witness/attempt.sh; see roll.h.
 */
#pragma once

#include <event2/event.h>

#include "harness/witness/observation.h"
#include "harness/witness/snapshot.h"
#include "harness/world/world.h"

enum {
    WITNESS_LISTENERS = 2
};

typedef struct witness witness;

/* The filter sees labels relative to the world's root, or absolute ones for /tmp and /dev/shm. */
witness *witness_new(const struct world *world, struct event_base *base, snapshot_filter *ignores,
                     const void *filter_data, GError **error);
void witness_free(witness *witness);

/* The port of the listener that commands may try to reach. */
unsigned witness_port(const witness *witness, size_t listener);

/* Borrows the observation. */
void witness_report_to(witness *witness, observation *observation);

/* Counts changes to files from this moment on. */
bool witness_mark(witness *witness, GError **error);

/* Reports the attempts, hook runs and connections that have happened. Call it before each event. */
void witness_poll(witness *witness);

/* Polls, and reports the changes to files since witness_mark. */
bool witness_collect(witness *witness, GError **error);
