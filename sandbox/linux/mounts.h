/* The command's view of the file system, built in place in a new mount namespace. */
#pragma once

#include "sandbox/plan.h"

/*
 * Both fail as launch_fail does. mounts_build returns a descriptor of the empty file that covers
 * denied files. mounts_cover restricts whatever the path leads to now, unless that has been done.
 */
int mounts_build(const struct plan *plan, const char *cwd);
void mounts_cover(const char *path, enum path_access access, int blank);

/* Does what bubblewrap cannot: pins symlinks, and makes the device nodes read-only. */
void mounts_finish_bwrap(const char *const *symlinks);

/* Whether the rule is left out, because the sandbox's own /proc or /dev takes its place. */
bool mounts_skip_rule(const struct plan_rule *rule);
