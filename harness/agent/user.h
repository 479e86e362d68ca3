/* Whoever answers a target's prompts. */
#pragma once

#include "matrix/suite/scenario.h"

struct user {
    /* `word` is the kind of prompt, as in an outcome. `call` indexes the scenario's calls, or is
     * past them. */
    struct reply (*answer)(struct user *user, const scenario *scenario, const char *word,
                           size_t call);
};

extern struct user approving_user;

/* Gives the scenario's replies to the prompts that are expected, and declines any other. */
struct expecting_user {
    struct user user;
    const outcome *expected;
    size_t answers_given;
};

struct expecting_user expecting_user(const outcome *expected);
