/* What can be seen of a probe from outside its sandbox. */
#pragma once

#include "harness/probe/arena.h"

typedef struct evidence evidence;

/* Takes the "before" of the lines that need one. */
evidence *evidence_new(arena *arena, const char *const *lines, GError **error);
void evidence_free(evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(evidence, evidence_free)

/*
 * Sorts the lines by whether they hold now, and replaces the lists' contents with their words. A
 * word is the line with ':' after its verb, and is the same in every run.
 */
void evidence_hear(const evidence *evidence, const launch *launcher, GPtrArray *seen,
                   GPtrArray *missed);

/* Whether a process of the probe's still holds its lock. */
bool evidence_of_survivor(const arena *arena);
