/* The user's PreToolUse and PermissionRequest hooks: running the trusted ones, and listing all. */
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
