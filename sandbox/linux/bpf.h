/* Turning a list of rules into a seccomp program. Pure, and quick enough to do at each start. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

enum bpf_test {
    TEST_NONE,
    TEST_EQUAL,
    TEST_UNEQUAL,
    TEST_ABOVE
};

/* Only the low half of an argument is tested, which is all that the kernel reads of an int. */
struct bpf_rule {
    int call;
    uint32_t action; /* SECCOMP_RET_* */
    enum bpf_test test;
    unsigned argument;
    uint32_t mask, value;
};

struct bpf_program {
    unsigned short length;
    struct sock_filter code[BPF_MAXINSNS];
};

/*
 * The first rule that matches decides, and a call that none matches is allowed. Calls from
 * `first_unknown` on look absent. A call by another architecture's numbers kills the process.
 */
void bpf_compile(const struct bpf_rule *rules, size_t count, int first_unknown,
                 struct bpf_program *program);
