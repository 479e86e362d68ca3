/*
 * The broker. The command's own Landlock domain lets it write to no file, and seccomp hands the
 * broker each call that would change one. The broker follows the call's path once, judges the file
 * that it then holds, and makes the call itself. It runs in the supervisor, which has one thread,
 * no capabilities, and a Landlock domain that ends at the writable roots.
 */
#pragma once

#include "sandbox/linux/broker/policy.h"
#include "sandbox/linux/denials.h"
#include "sandbox/sandbox.h"

/* All is borrowed for the life of the process. */
struct broker_orders {
    const struct plan *plan;
    enum policy_view view;
    struct denials *denials;
    const char *const *devices; /* that the command's own domain may write */
    int proc;                   /* a descriptor of /proc */
    pid_t keeper;               /* a process that shares the broker's memory, or 0 */
    /* The proxy's ports as the command names them, and those on which it really listens. */
    uint16_t proxy_ports[SANDBOX_MAX_PROXY_PORTS], listener_ports[SANDBOX_MAX_PROXY_PORTS];
};

struct broker;

/* Needs the command's standard streams in place. Both fail as launch_fail does. */
struct broker *broker_new(const struct broker_orders *orders);
void broker_begin(struct broker *broker, int listener);

/* Serves one call that is waiting on the seccomp listener. */
void broker_serve(struct broker *broker, int listener);

/* Once no process of the command is left. */
void broker_finish(struct broker *broker);
