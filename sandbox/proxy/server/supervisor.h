/* The process that started the proxy, where it wants to be asked about unlisted hosts. */
#pragma once

#include "sandbox/proxy/server/connection.h"

struct supervisor *supervisor_new(int control);

/*
 * The queue in which to wait for the answer, shared by connections that ask the same. NULL if too
 * many questions are open.
 */
GQueue *supervisor_ask(struct supervisor *supervisor, const struct connection *connection);

/* Sets approved on each waiting connection, and resumes it. */
void supervisor_answered(struct supervisor *supervisor, unsigned id, bool allow);

void supervisor_tell_block(struct supervisor *supervisor, const struct connection *connection,
                           const char *why);
