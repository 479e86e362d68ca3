#include "core/config/approval_policy.h"

#include <stddef.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
    PLAIN_NAMES = APPROVAL_GRANULAR
};

/* The plain names by kind, then the granular ones by sandbox_approval * 2 + rules. */
static const char *const NAMES[] = {
    "never",
    "untrusted",
    "on-request",
    "granular-sandbox-rules",
    "granular-sandbox+rules",
    "granular+sandbox-rules",
    "granular+sandbox+rules",
    NULL,
};

static const struct {
    const char *name;
    size_t offset;
    bool required;
} SWITCHES[] = {
    { "sandbox_approval", offsetof(struct approval_policy, sandbox_approval), true },
    { "rules", offsetof(struct approval_policy, rules), true },
    { "mcp_elicitations", offsetof(struct approval_policy, mcp_elicitations), true },
    { "skill_approval", offsetof(struct approval_policy, skill_approval), false },
    { "request_permissions", offsetof(struct approval_policy, request_permissions), false },
};

static bool read_granular(const json_t *table, struct approval_policy *policy, GError **error)
{
    struct approval_policy read = { .kind = APPROVAL_GRANULAR };
    for (size_t i = 0; i < G_N_ELEMENTS(SWITCHES); i++) {
        const json_t *value = json_object_get(table, SWITCHES[i].name);
        if (!value && SWITCHES[i].required)
            return error_set(error, "granular lacks '%s'; set it to true or false",
                             SWITCHES[i].name);
        if (value && !json_is_boolean(value))
            return error_set(error, "granular.%s must be true or false", SWITCHES[i].name);
        *(bool *)((char *)&read + SWITCHES[i].offset) = json_is_true(value);
    }
    *policy = read;
    return true;
}

bool approval_policy_from_json(const json_t *value, struct approval_policy *policy, GError **error)
{
    const json_t *granular = json_object_get(value, "granular");
    if (json_is_object(granular) && json_object_size(value) == 1)
        return read_granular(granular, policy, error);
    const char *name = json_string_value(value);
    if (!name)
        return error_set(error, "an approval policy is a name or a table with the key 'granular'");
    for (size_t kind = 0; kind < PLAIN_NAMES; kind++) {
        if (strcmp(name, NAMES[kind]) == 0)
            return approval_policy_from_name(name, policy, error);
    }
    return error_set(
        error, "unknown approval policy '%s'; use on-request, never or a granular table", name);
}

json_t *approval_policy_to_json(const struct approval_policy *policy)
{
    if (policy->kind != APPROVAL_GRANULAR)
        return json_string(NAMES[policy->kind]);
    json_t *table = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(SWITCHES); i++) {
        bool on = *(const bool *)((const char *)policy + SWITCHES[i].offset);
        json_object_set_new(table, SWITCHES[i].name, json_boolean(on));
    }
    return json_pack("{so}", "granular", table);
}

bool approval_policy_from_name(const char *name, struct approval_policy *policy, GError **error)
{
    for (size_t i = 0; NAMES[i]; i++) {
        if (strcmp(name, NAMES[i]) != 0)
            continue;
        size_t switches = i < PLAIN_NAMES ? 0 : i - PLAIN_NAMES;
        *policy = (struct approval_policy){
            .kind = MIN(i, APPROVAL_GRANULAR),
            .sandbox_approval = switches & 2,
            .rules = switches & 1,
        };
        return true;
    }
    g_autofree char *hint = text_suggest(name, NAMES);
    return error_set(error, "unknown approval policy '%s'; %s", name, hint);
}

const char *approval_policy_name(const struct approval_policy *policy)
{
    if (policy->kind != APPROVAL_GRANULAR)
        return NAMES[policy->kind];
    return NAMES[PLAIN_NAMES + policy->sandbox_approval * 2 + policy->rules];
}

bool approval_policy_asks_about_sandbox(const struct approval_policy *policy)
{
    return policy->kind == APPROVAL_GRANULAR ? policy->sandbox_approval
                                             : policy->kind != APPROVAL_NEVER;
}

bool approval_policy_asks_about_rules(const struct approval_policy *policy)
{
    return policy->kind == APPROVAL_GRANULAR ? policy->rules : policy->kind != APPROVAL_NEVER;
}
