#include "sandbox/linux/bpf.h"

#include <errno.h>
#include <glib.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>

/* The tables of calls are complete only where there is no socketcall and no 32-bit variant. */
#if defined(__x86_64__) && !defined(__ILP32__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__riscv) && __riscv_xlen == 64
#define ARCHITECTURE AUDIT_ARCH_RISCV64
#else
#error "the Linux sandbox knows the system calls of x86-64, aarch64 and riscv64"
#endif

enum {
    X32_CALL_BIT = 0x40000000,
    LINEAR_RULES = 12, /* few enough to try in turn */
};

static size_t emit(struct bpf_program *program, uint16_t code, uint32_t operand)
{
    g_assert(program->length < G_N_ELEMENTS(program->code));
    program->code[program->length] = (struct sock_filter){ .code = code, .k = operand };
    return program->length++;
}

/* Makes the jump at `index` come here when its comparison has that outcome. */
static void land(struct bpf_program *program, size_t index, gboolean outcome)
{
    size_t distance = program->length - index - 1;
    g_assert(distance <= UINT8_MAX);
    *(outcome ? &program->code[index].jt : &program->code[index].jf) = (uint8_t)distance;
}

static void return_when(struct bpf_program *program, uint16_t comparison, uint32_t operand,
                        gboolean outcome, uint32_t action)
{
    size_t jump = emit(program, BPF_JMP | comparison | BPF_K, operand);
    emit(program, BPF_RET | BPF_K, action);
    land(program, jump, !outcome);
}

static void emit_call(struct bpf_program *program, const struct bpf_rule *rules, size_t count)
{
    size_t other_call = emit(program, BPF_JMP | BPF_JEQ | BPF_K, rules->call);
    const struct bpf_rule *rule = rules;
    for (; rule < rules + count && rule->test != TEST_NONE; rule++) {
        emit(program, BPF_LD | BPF_W | BPF_ABS,
             offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t));
        if (rule->mask != UINT32_MAX)
            emit(program, BPF_ALU | BPF_AND | BPF_K, rule->mask);
        return_when(program, rule->test == TEST_ABOVE ? BPF_JGT : BPF_JEQ, rule->value,
                    rule->test != TEST_UNEQUAL, rule->action);
    }
    emit(program, BPF_RET | BPF_K, rule < rules + count ? rule->action : SECCOMP_RET_ALLOW);
    land(program, other_call, FALSE);
}

static size_t end_of_call(const struct bpf_rule *rules, size_t count, size_t index)
{
    size_t end = index;
    while (end < count && rules[end].call == rules[index].call)
        end++;
    return end;
}

/* By halves: the kernel runs the program for every call's number as it loads it. */
static void emit_search(struct bpf_program *program, const struct bpf_rule *rules, size_t count)
{
    size_t half = count > LINEAR_RULES ? end_of_call(rules, count, count / 2) : count;
    if (half == count) {
        for (size_t start = 0, end; start < count; start = end) {
            end = end_of_call(rules, count, start);
            emit_call(program, rules + start, end - start);
        }
        emit(program, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        return;
    }
    size_t lower = emit(program, BPF_JMP | BPF_JGE | BPF_K, rules[half].call);
    size_t upper = emit(program, BPF_JMP | BPF_JA, 0);
    land(program, lower, FALSE);
    emit_search(program, rules, half);
    program->code[upper].k = program->length - upper - 1;
    emit_search(program, rules + half, count - half);
}

static int compare_calls(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return ((const struct bpf_rule *)left)->call - ((const struct bpf_rule *)right)->call;
}

void bpf_compile(const struct bpf_rule *rules, size_t count, int first_unknown,
                 struct bpf_program *program)
{
    g_autofree struct bpf_rule *sorted = g_memdup2(rules, count * sizeof *rules);
    g_qsort_with_data(sorted, (int)count, sizeof *sorted, compare_calls, NULL); /* stable */
    program->length = 0;
    emit(program, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch));
    return_when(program, BPF_JEQ, ARCHITECTURE, FALSE, SECCOMP_RET_KILL_PROCESS);
    emit(program, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    /* A tracer skips a call by making its number -1. */
    return_when(program, BPF_JEQ, UINT32_MAX, TRUE, SECCOMP_RET_ALLOW);
    return_when(program, BPF_JGE, X32_CALL_BIT, TRUE, SECCOMP_RET_KILL_PROCESS);
    return_when(program, BPF_JGE, first_unknown, TRUE, SECCOMP_RET_ERRNO | ENOSYS);
    emit_search(program, sorted, count);
}
