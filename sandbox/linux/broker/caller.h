/* The thread that waits for the broker's answer: its memory, its descriptors, and the answer. */
#pragma once

#include <linux/seccomp.h>
#include <stdint.h>

#include "sandbox/linux/broker/procfs.h"

/* An answer is 0 for success, an errno, or one of these. */
enum {
    /* The kernel makes the call, perhaps on other memory. Only where it enforces the same. */
    ANSWER_PASS_ON = -1,
    ANSWER_GIVEN = -2,
};

struct caller {
    const struct procfs *procfs;
    int listener;
    uint64_t id;
    pid_t thread;
    pid_t proc_thread; /* as procfs numbers it */
};

/* Takes the next call. False if its caller has gone. */
bool caller_receive(struct caller *caller, const struct procfs *procfs, int listener,
                    struct seccomp_data *data);

/* Ask after all reading and before any effect: if it has gone, its number may be a stranger's. */
bool caller_is_waiting(const struct caller *caller);

/* Each copies once, and returns 0 or an errno. */
int caller_read(const struct caller *caller, uint64_t address, void *bytes, size_t size);
int caller_read_text(const struct caller *caller, uint64_t address, char *text, size_t size);

/* Makes its umask ours. */
bool caller_lend_umask(const struct caller *caller);

/* A copy of one of its descriptors, or -1 with errno. Docker's default profile refuses this. */
int caller_take_descriptor(const struct caller *caller, int fd);

/* Ends the call with the descriptor as its result, and closes ours. flags are open's. An answer. */
int caller_give_descriptor(const struct caller *caller, int opened, int flags);

/* Puts a copy of fd in the place of one of its own, with that one's flags. 0 or an errno. */
int caller_replace_descriptor(const struct caller *caller, int theirs, int fd);

void caller_answer(const struct caller *caller, int answer);
