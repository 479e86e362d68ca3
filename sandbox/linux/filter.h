/*
 * The seccomp filter: what namespaces and Landlock leave open, and what goes to the broker.
 *
 * Every backend's filter refuses io_uring, keyrings, mounts, terminal injection and `AF_VSOCK`, and
 * kills 32-bit programs.
 */
#pragma once

#include <glib.h>

#include "sandbox/linux/bpf.h"

/* Groups of rules, beyond those for every confined command. */
enum filter_group {
    FILTER_UNIX_SOCKETS = 1 << 0, /* refuses all but connected pairs */
    FILTER_FILE_IOCTLS = 1 << 1,  /* refuses those that change a file's flags */
    FILTER_OTHER_PROCESSES = 1 << 2,
    FILTER_SIGNALS = 1 << 3,
    FILTER_BROKER = 1 << 4,       /* hands over every change to a file */
    FILTER_BROKER_READS = 1 << 5, /* and every open for reading */
    FILTER_CLOSED_HOST = 1 << 6,  /* and every way to use the host's network */
    FILTER_DATAGRAMS = 1 << 7,    /* and each sendto() that has an address */
    FILTER_ACCESS = 1 << 8,       /* and each question whether a file is writable */
};

void filter_compile(unsigned groups, struct bpf_program *program);

/* Appends a line on what the filter refuses, and one on what it hands to the broker. */
void filter_describe(unsigned groups, GString *text);
