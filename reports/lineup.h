/* Several runs in one report: what each is called, and which follows which. */
#pragma once

#include "base/grouping.h"
#include "matrix/results/run.h"

void lineup_set_label(run *run, const char *label);

/*
 * Labels the runs (of run) that would share a name with what tells them apart: the mode that was
 * probed, or else the folder. `folders` has the one that each was read from.
 */
void lineup_tell_apart(const GPtrArray *runs, const char *const *folders);

/* The runs of each target, backend and probed mode, under that name, the oldest release first. */
grouping *lineup_by_target(const GPtrArray *runs);

/*
 * The run that the one at `index` is compared with, or NULL: the nearest of the same target before
 * it. Two runs that stand alone are compared whatever their targets, as `diff` would.
 */
const run *lineup_previous(const GPtrArray *runs, size_t index);
