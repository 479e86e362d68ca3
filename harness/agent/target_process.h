/* A running target that speaks JSON lines on its standard input and output. */
#pragma once

#include <errno.h>
#include <event2/event.h>

#include "base/json.h"
#include "harness/world/process.h"

enum {
    TARGET_MAX_LINE_BYTES = 8 * 1024 * 1024
};

/* Error codes that callers tell apart. */
enum {
    TARGET_TIMED_OUT = ETIMEDOUT,
    TARGET_REFUSED = ECONNREFUSED, /* it said no, or exited with a failure and a message */
};

typedef struct target_process target_process;

/* The spec's descriptors are ignored. The host is a fault to simulate around it, or NULL. */
target_process *target_process_start(struct event_base *base, struct process_spec spec,
                                     const char *host, GError **error);

/* Closes its input and gives it a moment to exit. The caller ends whatever is left. */
void target_process_stop(target_process *target_process, unsigned grace_ms);

/* Gives peer_receive this long from now, for all the messages together. */
void target_process_set_timeout(target_process *target_process, unsigned timeout_ms);

/* Takes the message. */
bool target_process_send(target_process *target_process, json_t *message, GError **error);

/* Runs the event loop until an object arrives. Fails on an exit, a time-out or anything else. */
json_t *target_process_receive(target_process *target_process, GError **error);

/* The end of what it has written on stderr. */
const char *target_process_complaints(target_process *target_process);
