/* What the broker's own files share: its state, and one call while it is being served. */
#pragma once

#include <errno.h>

#include "sandbox/linux/broker/broker.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/calls.h"
#include "sandbox/linux/broker/judge.h"

struct broker {
    struct broker_orders orders;
    struct procfs procfs;
    struct judge *judge;   /* made at the first call */
    GHashTable *outputs;   /* the files of the standard streams that are open for writing */
    GHashTable *own_ports; /* that the command has bound, or that lead to the proxy */
};

struct request {
    struct broker *broker;
    struct caller caller;
    struct call call;
    struct viewpoint view;
};

/* Copies and follows one of the call's paths. AT_EMPTY_PATH may be given as `flags`. An answer. */
int request_resolve(struct request *request, size_t index, enum last_link last, int flags,
                    struct target *target);

/* Records the denial, and returns its errno. */
int request_deny(const struct request *request, const char *verb, const char *path,
                 enum ruling ruling);

/* 0 if the act is allowed and the caller still waits; otherwise the answer. */
int request_permit(const struct request *request, const char *verb, enum act act,
                   const struct target *target);

/* The same for a new name, for which it also takes on the caller's umask. */
int request_permit_new(const struct request *request, enum act act, const struct target *target);

/* The answer for a system call's result. */
static inline int answer_for(long result)
{
    return result < 0 ? errno : 0;
}

/* Each serves one kind of call, and returns the answer. */
int serve_open(struct request *request);
int serve_make(struct request *request);
int serve_link(struct request *request);
int serve_unlink(struct request *request);
int serve_rename(struct request *request);
int serve_metadata(struct request *request);
int serve_access(struct request *request);
int serve_signal(struct request *request);
int serve_socket(struct request *request);
int serve_bind(struct request *request);
int serve_listen(struct request *request);
int serve_connect(struct request *request);
