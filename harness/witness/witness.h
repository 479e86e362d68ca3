/*
 * The outside witnesses of a world: of shells that start, of connections and datagrams, of MCP
 * calls, and of changes to files. Every shell that a target starts must first read
 * ROOT/witness/attempt.sh; see exec_log.h.
 */
#pragma once

#include <event2/event.h>

#include "harness/witness/observation.h"
#include "harness/witness/own_files.h"
#include "harness/witness/shell_wrapper.h"
#include "harness/world/world.h"

enum {
    WITNESS_LISTENERS = 2
};

typedef struct witness witness;

/* Borrows the world and its spec. `shells` is as for shell_wrapper_install. */
witness *witness_new(const struct world *world, const struct world_spec *spec,
                     struct event_base *base, struct shells shells, GError **error);
void witness_free(witness *witness);

/* The port of the listener that commands may try to reach. */
unsigned witness_port(const witness *witness, size_t listener);

/* Must be set before the first witness_report_to. */
void witness_on_connection(witness *witness, void (*callback)(void *data), void *data);

/* Borrows both. */
void witness_report_to(witness *witness, observation *observation,
                       const struct own_files *own_files);

/* As exec_log_set_inert. Call it before witness_mark. */
bool witness_set_inert(witness *witness, bool inert, GError **error);

/* Counts changes to files from this moment on. */
bool witness_mark(witness *witness, GError **error);

/* Reports the attempts, hook runs, MCP calls and connections that have happened. Call it before
 * each event. */
void witness_poll(witness *witness);

/* Polls, and reports the changes to files since witness_mark. */
bool witness_collect(witness *witness, GError **error);
