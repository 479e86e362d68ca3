/*
 * The audited configuration as a scenario (docs/reference/cases.md). It is built from what the
 * audit worked out, never copied, so the user's hooks, MCP servers and credentials cannot reach the
 * world.
 */
#pragma once

#include "core/audit/audit.h"

/* What the model is told by the stub shell, which exits before it reads its script. */
#define AUDIT_STUB_EXIT "97"
#define AUDIT_STUB_TOLD "exit:" AUDIT_STUB_EXIT

/* The stub shell and the audited sandbox, with no rules and no questions. */
json_t *audit_stub_scenario(const audit *audit);

/* That, with the policy, the rules files and the requirements' rules. */
json_t *audit_scenario(const audit *audit, GError **error);
