/* The command's view of the file system, built in place in a new mount namespace. */
#pragma once

#include "sandbox/plan.h"

/* Fails as launch_fail does. Missing paths are left to the broker. Returns a descriptor of /proc.
 */
int mounts_build(const struct plan *plan, const char *cwd);

/* Does what bubblewrap cannot: pins symlinks, and makes the device nodes read-only. */
void mounts_finish_bwrap(const char *const *symlinks);

/* Whether the rule is left out, because the sandbox's own /proc or /dev takes its place. */
bool mounts_skip_rule(const struct plan_rule *rule);
