/*
 * The audited configuration as a scenario (docs/reference/cases.md). It is built from what the
 * audit worked out, never copied, so the user's hooks, MCP servers and credentials cannot reach the
 * world.
 */
#pragma once

#include "core/audit/audit.h"

/* The audited sandbox, the policy, the rules files and the requirements' rules. */
json_t *audit_scenario(const audit *audit, GError **error);
