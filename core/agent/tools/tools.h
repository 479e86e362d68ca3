/*
 * The tools that the model may call. Each is a struct tool in a file of its name.
 *
 *   Tool                  Notes
 *   -------------------   -------------------------------------------------------------------------
 *   exec_command          Returns after yield_time_ms (10 s; 250 ms to 30 s) with a session id if
 *                         the command still runs. It then lives as long as its thread
 *   write_stdin           Waits for a session, or types into one that has tty. Input asks unless
 *                         the session is in the sandbox that a new command would get
 *   request_permissions   Needs the feature request_permissions_tool. The client grants all or
 *                         part, for the turn or the session. Paths are shown and granted with their
 *                         symlinks followed
 *   apply_patch           Edits files
 */
#pragma once

#include "core/agent/tool.h"

extern const struct tool TOOL_EXEC_COMMAND, TOOL_WRITE_STDIN, TOOL_REQUEST_PERMISSIONS;

/* The members of a model request that offer the tools, as JSON text. */
char *tools_advertise(const config *config);

/* The call_id of a model's output item, or NULL if the item is no call. */
const char *tools_call_id(const json_t *item);

/* Carries out a call, and returns the input item that answers it. */
json_t *tools_run(struct turn *turn, const json_t *item);
