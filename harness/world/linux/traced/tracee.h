/* One thread of a traced world, stopped at a system call: its registers and its memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Another thread could change an argument in memory after it was judged. So the kernel is given a
 * copy in the vault, a read-only mapping that only the tracer can fill. It is the lowest of its
 * process, so that a filter can tell from a range's start alone whether a call would touch it.
 */
enum {
    VAULT_START = 0x10000,
    VAULT_END = 0x100000,
    VAULT_SLOT_BYTES = 8192,
    CALL_ARGUMENTS = 6,
};

struct call {
    long number;
    uint64_t arguments[CALL_ARGUMENTS];
};

struct tracee;

/* Calls that a thread makes on our behalf. Gets each one's result, and ends or repeats the call. */
typedef void errand_step(struct tracee *tracee, long result);

struct tracee {
    struct tracer *tracer;
    pid_t id;
    bool is_held;      /* new, and stopped until its parent has said whether it has a listener */
    bool has_listener; /* see tracer.c */
    bool has_vault;

    /* The call that it is in. */
    struct call asked, made;
    uint64_t stack;
    bool awaits_exit;
    const struct call_rule *rule;
    bool is_answered;
    long answer;
    bool passes_on; /* a listener's answer that lets another's call go on */
    uint64_t slot;  /* its part of the vault, or 0 */
    GByteArray *frozen;

    errand_step *errand;  /* a judge may set it, with the first call in `made` */
    uint64_t signal_mask; /* from before the errand, during which signals wait */
    int errand_fds[2];
};

/* Whether calls can be changed on this processor. */
extern const bool tracee_knows_registers;

/* These return 0 or a negative errno, as system calls do. */
long tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size);
long tracee_read_text(const struct tracee *tracee, uint64_t address, char *text, size_t size);
long tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* Where a copy will lie in the vault once the call goes ahead. */
uint64_t tracee_freeze(struct tracee *tracee, const void *bytes, size_t size);

/* Opens, with O_PATH, what a path means to that thread. An empty one means the descriptor itself.
 */
int tracee_resolve(const struct tracee *tracee, int folder_fd, const char *path, int flags);

/* Before a call: makes this one in its place. */
void tracee_substitute(const struct tracee *tracee, const struct call *call);

/* After a call: makes this one next. */
void tracee_repeat(const struct tracee *tracee, const struct call *call);

/* After a call: gives back the registers that it was asked with, and this result. */
void tracee_finish(const struct tracee *tracee, long result);
