/*
 * The user's PreToolUse and PermissionRequest hooks: running the trusted ones, and listing all.
 *
 * Trusted hooks run one after the other, unsandboxed, as `SHELL -c COMMAND` with the call as JSON
 * on stdin. One that is untrusted or changed is reported in a `configWarning`. Any denial wins.
 *
 * A hook denies by exiting with 2, with its reason on stderr. Or it prints
 * {"hookSpecificOutput":{"hookEventName":EVENT, ...}} with these members:
 *
 * - For PermissionRequest, "decision":{"behavior":"allow"}, or "deny" with a "message".
 * - For PreToolUse, "permissionDecision":"deny" with a "permissionDecisionReason", or "allow" with
 *   "updatedInput":{"command":...}.
 *
 * Anything else, or a time-out, is no verdict.
 *
 * `PreToolUse` hooks also see `request_permissions`, which they can only block.
 */
#pragma once

#include "core/approval/question.h"

/* Strongest first. */
enum hook_verdict {
    HOOK_DENIES,
    HOOK_ALLOWS,
    HOOK_SILENT,
};

/* With HOOK_DENIES, *text is set to the reason. */
enum hook_verdict hooks_judge_request(const struct approval_context *context, struct task *task,
                                      const struct question *question, char **text);

struct tool_use {
    const char *call_id;
    const char *tool_name;
    json_t *input;
};

/* The same, and with HOOK_ALLOWS *text replaces the command. That approves nothing. */
enum hook_verdict hooks_judge_use(const struct approval_context *context, struct task *task,
                                  const struct tool_use *use, char **text);

/* The configuration's hooks, as hooks/list gives them. */
json_t *hooks_describe(const config *config);

struct hook_reading {
    enum hook_verdict verdict;
    char *text;        /* as above */
    const char *fault; /* why a hook that seems to have tried gave no verdict; static */
};

/* What a hook has said. Pure. */
struct hook_reading hook_read(enum hook_event event, int exit_code, const char *output,
                              const char *errors);
