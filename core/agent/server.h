/*
 * The engine as a server of the app-server protocol (docs/engine/engine.md).
 *
 * Configuration and rules are read at each `thread/start`. A broken file refuses that request, or
 * stops the program at its start with status 2, and names file, line and cause. The engine ends
 * when stdin does, or on SIGINT, SIGTERM or SIGHUP, and kills its commands first.
 *
 * One JSON object a line. A line that is not a request gets an error with `"id":null`, and the
 * engine goes on. Unknown members are passed over, but `environments` and `runtimeWorkspaceRoots`
 * are refused.
 *
 * The client hears `thread/started`, `turn/started`, `turn/completed`, `item/started`,
 * `item/completed`, `item/commandExecution/outputDelta` and `terminalInteraction`,
 * `item/autoApprovalReview/started` and `completed`, `hook/started`, `hook/completed`,
 * `serverRequest/resolved`, `error`, `warning`, `configWarning` and `guardianWarning`.
 *
 *   What                                    Limit       Past it
 *   -------------------------------------   ---------   -------------------------------------------
 *   A line from the client                  8 MiB       An error; the line is skipped
 *   Messages that the client has not read   8 MiB       Turns and requests wait
 *   Open threads; running sessions of one   4,096; 64   An error
 *   A command's output                      1 MiB       Its middle is left out, and is not searched
 *                                                       for a denial
 *   A response's items; a thread's          16 MiB;     The turn fails
 *    history                                64 MiB
 *
 * The process has one thread, because only then can it create a user namespace; each turn runs on a
 * stack of its own over libevent. Looking up the model's host name, and starting a sandbox, hold up
 * the other turns meanwhile.
 */
#pragma once

#include "core/config/config.h"
#include "sandbox/sandbox.h"

/*
 * Serves one client on stdin and stdout, until stdin ends or SIGINT, SIGTERM or SIGHUP arrives. No
 * command is left running. Fails at once if the configuration or a rules file is broken.
 */
bool server_run(const struct config_request *request, const struct sandbox_backend *backend,
                GError **error);
