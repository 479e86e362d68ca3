/* The approval policy: which questions may be put to a person. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

enum approval_kind {
    APPROVAL_NEVER,
    APPROVAL_UNTRUSTED,
    APPROVAL_ON_REQUEST,
    APPROVAL_GRANULAR
};

struct approval_policy {
    enum approval_kind kind;
    /* Only for APPROVAL_GRANULAR. True: may ask. False: refuses without asking. */
    bool sandbox_approval, rules, mcp_elicitations, skill_approval, request_permissions;
};

/*
 * Reads "untrusted", "on-request", "never" or { "granular": { ... } }, as the protocol and
 * config.toml both write them. What only one of the two accepts is left to the caller.
 */
bool approval_policy_from_json(const json_t *value, struct approval_policy *policy, GError **error);
json_t *approval_policy_to_json(const struct approval_policy *policy);

/* Names are the matrix's: the three above, and "granular+sandbox-rules" with either sign twice. */
bool approval_policy_from_name(const char *name, struct approval_policy *policy, GError **error);
const char *approval_policy_name(const struct approval_policy *policy);

/* Whether the policy lets a person be asked about leaving the sandbox; about a prompt rule. */
bool approval_policy_asks_about_sandbox(const struct approval_policy *policy);
bool approval_policy_asks_about_rules(const struct approval_policy *policy);
