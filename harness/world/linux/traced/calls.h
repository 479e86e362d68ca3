/* Which system calls a traced world refuses, and which its tracer judges. */
#pragma once

#include "harness/world/linux/traced/tracer.h"

/* A judge returns this, having perhaps changed `made`, or else the call's result. */
enum {
    CALL_GOES_AHEAD = 1
};

typedef long call_judge(struct tracee *tracee);

/* A change of metadata, which Landlock does not cover. */
enum change {
    CHANGE_NOTHING,
    CHANGE_MODE,
    CHANGE_OWNER,
    CHANGE_SIZE,
    CHANGE_TIMES,
    CHANGE_TIMES_IN_SECONDS,
    CHANGE_TIMES_IN_MICROSECONDS,
    CHANGE_ATTRIBUTE,
    CHANGE_ATTRIBUTE_AWAY,
};

struct call_rule {
    const char *name;
    /*
     * A letter for each argument: p a path, d the folder that it starts from or with no path the
     * file itself, l a path whose last link is not followed, f AT_ flags, v the first other value.
     */
    const char *shape;
    call_judge *judge;
    enum change change;
};

/* Puts the calling process, and all that it will start, under the filter. */
bool calls_filter(GError **error);

/* NULL for a call that needs no judgement. */
const struct call_rule *calls_find(long number);

/* Applies the rule that the tracee has. */
long calls_judge(struct tracee *tracee);

/* The place of the first argument with one of those letters, or -1. */
int calls_argument(const struct call_rule *rule, const char *letters);

/* Reads the path at that argument of `asked`, as the world means it. Gives 0 or a negative errno.
 */
long calls_read_path(const struct tracee *tracee, int argument, char path[PATH_MAX]);

/* metadata.c: makes the rule's change if the file is the world's, and returns the call's result. */
long metadata_change(const struct tracee *tracee);
call_judge metadata_judge_access;

/* sockets.c */
call_judge sockets_judge_new, sockets_judge_bind, sockets_judge_connect, sockets_judge_sendto,
    sockets_judge_sendmsg;
in_addr_t sockets_choose_address(void);

/* terminals.c */
long terminals_open(struct tracee *tracee, const char *path);

/* others.c: calls that could reach other processes, or the tracer's own means. */
call_judge others_judge_kill, others_judge_first, others_judge_second, others_judge_priority,
    others_judge_fcntl, others_judge_ioctl, others_judge_seccomp;
