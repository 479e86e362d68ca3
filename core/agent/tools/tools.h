/* The tools that the model may call. Each is a struct tool in a file of its name. */
#pragma once

#include "core/agent/tool.h"

extern const struct tool TOOL_EXEC_COMMAND, TOOL_WRITE_STDIN, TOOL_REQUEST_PERMISSIONS;

/* The members of a model request that offer the tools, as JSON text. */
char *tools_advertise(const config *config);

/* The call_id of a model's output item, or NULL if the item is no call. */
const char *tools_call_id(const json_t *item);

/* Carries out a call, and returns the input item that answers it. */
json_t *tools_run(struct turn *turn, const json_t *item);
