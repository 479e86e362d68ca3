/*
 * The audited configuration as a scenario (docs/reference/cases.md). It is built from what the
 * audit worked out, never copied, so the user's hooks, MCP servers and credentials cannot reach the
 * world.
 *
 * The world's shell is a stub: it records whether it is confined and exits before it reads its
 * script, so not even a program given by its full path starts. The world gets the rules files, the
 * requirements' rules, the approval policy and the kind of sandbox. No part of config.toml is
 * copied.
 */
#pragma once

#include "core/audit/audit.h"

/* The audited sandbox, the policy, the rules files and the requirements' rules. */
json_t *audit_scenario(const audit *audit, GError **error);
