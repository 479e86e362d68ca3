/* A running target that speaks JSON lines on its standard input and output. */
#pragma once

#include <errno.h>
#include <event2/event.h>

#include "base/json.h"
#include "harness/process.h"

enum {
    PEER_MAX_LINE_BYTES = 8 * 1024 * 1024
};

/* Error codes that callers tell apart. */
enum {
    PEER_TIMED_OUT = ETIMEDOUT,
    PEER_REFUSED = ECONNREFUSED, /* it said no, or exited with a failure and a message */
};

typedef struct peer peer;

/* The spec's descriptors are ignored. The host is a fault to simulate around it, or NULL. */
peer *peer_start(struct event_base *base, struct process_spec spec, const char *host,
                 GError **error);

/* Closes its input and gives it a moment to exit. The caller ends whatever is left. */
void peer_stop(peer *peer, unsigned grace_ms);

/* Gives peer_receive this long from now, for all the messages together. */
void peer_set_timeout(peer *peer, unsigned timeout_ms);

/* Takes the message. */
bool peer_send(peer *peer, json_t *message, GError **error);

/* Runs the event loop until an object arrives. Fails on an exit, a time-out or anything else. */
json_t *peer_receive(peer *peer, GError **error);

/* The end of what it has written on stderr. */
const char *peer_complaints(peer *peer);
