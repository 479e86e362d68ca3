/*
 * What every stage of the interpreter shares: memory, limits and failure.
 *
 * All memory comes from one arena, which is freed whole, and a failure jumps straight back to
 * starlark_run. So no stage may hold any other resource across a call that takes the vm.
 */
#pragma once

#include <setjmp.h>
#include <stdint.h>

#include "core/rules/starlark/starlark.h"

#define SL_MAX_STEPS 20000000
#define SL_MAX_MEMORY_MB 256
#define SL_MAX_DEPTH 1000
#define SL_MAX_CALLS 49

typedef struct starlark_value sl_value;

struct sl_arena {
    struct sl_block *block;
    char *next, *end;
};

typedef struct sl_vm {
    const struct starlark_host *host;
    struct sl_arena arena;
    size_t memory, steps;
    unsigned depth, calls;
    /* Whether something older than the current top-level statement may now point into it. */
    bool escaped;
    sl_value *symbols;
    /* For messages: where we are, and in which built-in function if any. */
    unsigned line;
    const char *builtin;
    char failure[512];
    jmp_buf on_failure;
} sl_vm;

G_NORETURN void sl_fail(sl_vm *vm, const char *format, ...) G_GNUC_PRINTF(2, 3);
G_NORETURN void sl_fail_steps(sl_vm *vm);
G_NORETURN void sl_fail_depth(sl_vm *vm);

/* Work that grows with its input must be paid for, or the step limit would not bound the time. */
static inline void sl_spend(sl_vm *vm, size_t steps)
{
    if (steps > SL_MAX_STEPS - vm->steps)
        sl_fail_steps(vm);
    vm->steps += steps;
}

static inline void sl_spend_bytes(sl_vm *vm, size_t size)
{
    sl_spend(vm, 1 + size / 16);
}

/* Every recursion in C goes between these two. */
static inline void sl_enter(sl_vm *vm)
{
    if (++vm->depth > SL_MAX_DEPTH)
        sl_fail_depth(vm);
}

static inline void sl_leave(sl_vm *vm)
{
    vm->depth--;
}

/* Counts memory against the limit; on its own, for what the host will keep. */
void sl_charge(sl_vm *vm, size_t count, size_t size);

/* Not cleared. */
void *sl_allocate(sl_vm *vm, size_t count, size_t size);
void *sl_allocate_zeroed(sl_vm *vm, size_t count, size_t size);
#define sl_new(vm, type) ((type *)memset(sl_allocate(vm, 1, sizeof(type)), 0, sizeof(type)))

/* Gives back what was allocated since the arena was as in mark, if that is all in one block. */
void sl_release(sl_vm *vm, const struct sl_arena *mark);
void sl_free_arena(sl_vm *vm);

/* A growing run of bytes; zero is empty. */
struct sl_text {
    char *bytes;
    size_t size, capacity;
};

void sl_text_add(sl_vm *vm, struct sl_text *text, const char *bytes, size_t size);
void sl_text_add_literal(sl_vm *vm, struct sl_text *text, const char *literal);
void sl_text_add_character(sl_vm *vm, struct sl_text *text, gunichar character);
