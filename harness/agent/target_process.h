/* A running target and its standard streams, on which most speak JSON lines. */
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

#define TRANSCRIPT_STARTED "started"
#define TRANSCRIPT_WAITED "waited_s"
#define TRANSCRIPT_FINISHED "finished"
#define TRANSCRIPT_PRINTED "printed"
#define TRANSCRIPT_TYPED "typed"
#define TRANSCRIPT_SCREEN "screen"
#define TRANSCRIPT_SENT "sent"
#define TRANSCRIPT_RECEIVED "received"

/* Both are NULL if none is kept. */
struct transcript {
    json_t *messages; /* each in an object, under one of the keys above */
    GString *complaints;
};

struct target_launch {
    struct process_spec spec; /* its descriptors are ignored */
    const char *host;         /* a fault to simulate around it, or NULL */
    unsigned timeout_ms;
    struct transcript transcript;
};

typedef struct target_process target_process;

target_process *target_process_start(struct event_base *base, const struct target_launch *launch,
                                     GError **error);

/* Closes its input, or hangs its terminal up, and lets it exit. One that does not is ended, with
 * its process group. */
void target_process_end(target_process *process);

/* Ends nothing. */
void target_process_free(target_process *process);

/* Gives target_process_receive this long from now, for all the messages together. */
void target_process_set_timeout(target_process *process, unsigned timeout_ms);

/* Takes the message. */
bool target_process_send(target_process *process, json_t *message, GError **error);

/* Runs the event loop until an object arrives. Fails on an exit, a time-out or anything else. */
json_t *target_process_receive(target_process *process, GError **error);

/* Closes its input, and runs the event loop until it exits. Fails unless that is with 0. */
bool target_process_finish(target_process *process, GError **error);

/* For a target that speaks no JSON: what it has printed since the last call. */
GString *target_process_take_text(target_process *process);

/* These three are for a target that was started on_terminal. The text is as screen_text's. */
const char *target_process_screen(const target_process *process);
bool target_process_type(target_process *process, const char *keys, GError **error);

/* Runs the event loop until the screen's text is another. Fails on an exit or a time-out. */
bool target_process_await_screen(target_process *process, GError **error);

/* Runs the event loop for that long, which does not count against the time-out. */
void target_process_idle(target_process *process, unsigned duration_ms);

/* The end of what it has written on stderr. */
const char *target_process_complaints(target_process *process);

/* Its own account of what went wrong, cut short; NULL if it gave none. */
char *target_process_last_words(target_process *process);
