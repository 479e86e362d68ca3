/* Sandbox modes, and the protocol's SandboxPolicy: the older, coarser way to name permissions. */
#pragma once

#include "core/config/store.h"

/* The policy that a mode stands for, given [sandbox_workspace_write], which may be NULL. */
json_t *sandbox_policy_from_mode(const char *mode, const json_t *workspace_write, GError **error);

/* Checks the policy, which may come from a client. The result has no workspace root yet. */
struct profile *sandbox_policy_to_profile(const json_t *policy, GError **error);

/* The built-in profile that grants no less than the policy, or NULL if there is none. */
const char *sandbox_policy_builtin_name(const json_t *policy);

/* The narrowest mode that covers the profile's writes. */
const char *sandbox_mode_of(const struct profile *profile);
