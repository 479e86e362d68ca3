/* A plan as options of bubblewrap. Pure. It uses none that is newer than version 0.5. */
#pragma once

#include "sandbox/plan.h"

enum proc_mount {
    PROC_FRESH,
    PROC_HOST
};

/* Stands in the list for a descriptor of an empty file, of which each use needs its own. */
#define BWRAP_EMPTY_FD "EMPTY"

GPtrArray *bwrap_arguments(const struct plan *plan, const char *cwd, enum proc_mount proc);
