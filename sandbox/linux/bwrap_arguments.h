/* A plan as options of bubblewrap. It uses none that is newer than version 0.5. */
#pragma once

#include "sandbox/plan.h"

enum proc_mount {
    PROC_FRESH,
    PROC_HOST
};

/* Stands in the list for a descriptor of an empty file, of which each use needs its own. */
#define BWRAP_EMPTY_FD "EMPTY"

/* Whether the inner stage has to call mounts_finish_bwrap, for which it gets capabilities. */
bool bwrap_leaves_work(const struct plan *plan);

GPtrArray *bwrap_arguments(const struct plan *plan, const char *cwd, enum proc_mount proc);
