/* What can be seen of a probe from outside its sandbox. */
#pragma once

#include "harness/probe/fixture.h"

typedef struct probe_witness probe_witness;

/* Takes the "before" of the lines that need one. */
probe_witness *probe_witness_new(probe_fixture *fixture, const char *const *lines, GError **error);
void probe_witness_free(probe_witness *witness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(probe_witness, probe_witness_free)

/*
 * Sorts the lines by whether they hold now, and replaces the lists' contents with their words. A
 * word is the line with ':' after its verb, and is the same in every run.
 */
void probe_witness_hear(const probe_witness *witness, const launch *launcher, GPtrArray *seen,
                        GPtrArray *missed);

/* Whether a process of the probe's still holds its lock. */
bool probe_witness_sees_survivor(const probe_fixture *fixture);
