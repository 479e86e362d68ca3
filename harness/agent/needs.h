/* What a cell needs of the host, without which it is unsupported. */
#pragma once

#include "harness/agent/session.h"
#include "matrix/results/result.h"

#define NEEDS_NAMESPACES_REMEDY                                                                    \
    "this host allows no namespaces; 'permatrix doctor' says how to get them"

/*
 * Why the cell's scenario cannot be played in this world, or NULL; *lack then says whose lack that
 * is. To be called in the world. The cell is NULL for a generated scenario.
 */
char *needs_find_lack(const struct cell *cell, const scenario *scenario,
                      const struct session_spec *spec, enum lack *lack);

/* The programs that the description asks for anywhere, and that no folder of that PATH holds. */
GPtrArray *needs_list_absent(const target *target, const char *path);
