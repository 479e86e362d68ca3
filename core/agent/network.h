/*
 * The proxy of one attempt at a command. An unlisted host becomes a question, beside the turn,
 * while the connection waits. As in Codex, the first block ends the command, and the model is told
 * of the block in place of the output.
 *
 * The request is `item/commandExecution/requestApproval`, with `networkApprovalContext` (`host`,
 * `protocol`) in place of a command. Under `never`, and under a granular policy without
 * `sandbox_approval`, nobody is asked and the host is blocked. A command that runs outside the
 * sandbox has no proxy.
 *
 *   Decision                      Covers
 *   ---------------------------   -----------------------------------------------------------------
 *   accept                        The requests that are waiting for that host, port and protocol
 *   acceptForSession              That host, port and protocol, for the rest of the thread
 *   applyNetworkPolicyAmendment   The host, from now on: an allowing or denying network_rule is
 *                                 added to rules/default.rules
 *   decline, cancel               Nothing; cancel also ends the turn
 */
#pragma once

#include "core/agent/thread.h"
#include "core/io/job.h"

/* The command behind the proxy. What it points to must last until network_end. */
struct proxied_command {
    thread *thread;
    const char *const *argv;
    const char *cwd;
    job *const *job;
};

/* The command's job is to be started with network_proxy_of, before the loop next runs. */
struct network *network_start(const struct proxied_command *command, GError **error);
struct proxy *network_proxy_of(const struct network *network);

/* Whether a question is open. Accepts NULL. */
bool network_is_asking(const struct network *network);

/*
 * Ends the proxy and withdraws its questions. Returns why it blocked something, for the model, or
 * NULL if it did not. Accepts NULL.
 */
char *network_end(struct network *network);
