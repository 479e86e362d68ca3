/* The tool apply_patch, which exec_command also hands its patch scripts to. */
#pragma once

#include "core/agent/tool.h"

extern const struct tool TOOL_APPLY_PATCH;

/* The text for the model, or NULL if the script is no patch and has to run as a command. */
char *apply_patch_script(const struct tool_call *call, const char *script, const char *cwd);
