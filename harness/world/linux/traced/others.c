/* Calls that name another process, and calls that would get round the tracer. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/world/linux/traced/calls.h"

enum {
    IOPRIO_WHO_PROCESS = 1,
    TERMINAL_IOCTLS = 'T',
};

static int argument(const struct tracee *tracee, size_t place)
{
    return (int)tracee->asked.arguments[place];
}

/* Any other process does not exist, as in a pid namespace. The body is the tester's own. */
static long judge_thread(const struct tracee *tracee, pid_t id)
{
    const struct tracer *tracer = tracee->tracer;
    if (id == tracer->body && tracee->id != id)
        return -EPERM;
    return id == 0 || g_hash_table_contains(tracer->tracees, GINT_TO_POINTER(id)) ? CALL_GOES_AHEAD
                                                                                  : -ESRCH;
}

static gboolean is_in_group(void *id, void *tracee G_GNUC_UNUSED, void *group)
{
    return getpgid(GPOINTER_TO_INT(id)) == GPOINTER_TO_INT(group);
}

/* The body leads a session, so a group with one process of the world has no other kind. */
static long judge_thread_or_group(const struct tracee *tracee, pid_t id)
{
    if (id >= 0)
        return judge_thread(tracee, id);
    if (id == -1 || id == INT_MIN || -id == tracee->tracer->body)
        return -EPERM;
    return g_hash_table_find(tracee->tracer->tracees, is_in_group, GINT_TO_POINTER(-id))
               ? CALL_GOES_AHEAD
               : -ESRCH;
}

long others_judge_kill(struct tracee *tracee)
{
    return judge_thread_or_group(tracee, argument(tracee, 0));
}

long others_judge_first(struct tracee *tracee)
{
    return judge_thread(tracee, argument(tracee, 0));
}

long others_judge_second(struct tracee *tracee)
{
    return judge_thread(tracee, argument(tracee, 1));
}

long others_judge_priority(struct tracee *tracee)
{
    int of_process = tracee->asked.number == SYS_setpriority ? PRIO_PROCESS : IOPRIO_WHO_PROCESS;
    return argument(tracee, 0) == of_process ? others_judge_second(tracee) : -EPERM;
}

long others_judge_fcntl(struct tracee *tracee)
{
    return argument(tracee, 1) == F_SETOWN ? judge_thread_or_group(tracee, argument(tracee, 2))
                                           : CALL_GOES_AHEAD;
}

/* Only the kinds that are known to be harmless: a file system's own work on a read-only file. */
long others_judge_ioctl(struct tracee *tracee)
{
    unsigned request = (unsigned)argument(tracee, 1), kind = _IOC_TYPE(request);
    if (request == TIOCSTI || request == TIOCLINUX || request == TIOCSETD || request == FIOSETOWN ||
        request == SIOCSPGRP)
        return -EPERM;
    if (kind == SECCOMP_IOC_MAGIC && _IOC_NR(request) == _IOC_NR(SECCOMP_IOCTL_NOTIF_SEND))
        return tracer_judge_answer(tracee, 2);
    return kind == TERMINAL_IOCTLS || kind == SOCK_IOC_TYPE || kind == SECCOMP_IOC_MAGIC
               ? CALL_GOES_AHEAD
               : -ENOTTY;
}

/* TSYNC would put other threads under the listener before they could be stopped. */
long others_judge_seccomp(struct tracee *tracee)
{
    unsigned flags = argument(tracee, 0) == SECCOMP_SET_MODE_FILTER ? argument(tracee, 1) : 0;
    bool listens = tracee->has_listener || (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listens && (flags & SECCOMP_FILTER_FLAG_TSYNC))
        return -EINVAL;
    tracee->has_listener = listens;
    return CALL_GOES_AHEAD;
}
