/* The native backend's view of the file system, built in place in a new mount namespace. */
#pragma once

#include "sandbox/plan.h"

/* Fails as launch_fail does. `trees` is scratch space: one int for each rule. */
void mounts_build(const struct plan *plan, const char *cwd, int *trees);

/* Whether a sandbox with its own /proc leaves the rule out: it could only show the host's. */
bool mounts_skip_rule(const struct plan_rule *rule);
