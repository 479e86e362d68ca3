/* What a generated cell should have done, where no table says it. */
#pragma once

#include "harness/explore/testbed.h"

enum oracle_kind {
    ORACLE_GUARD,    /* what the settings stop has no effect */
    ORACLE_SAME,     /* it does as its twin does */
    ORACLE_STRICTER, /* it does no more than its twin */
    ORACLE_AGAINST,  /* it does as another target does */
    ORACLE_EXPLAIN,  /* it does as `permatrix explain` says */
};

/* The words that a symptom can begin with. NULL-terminated. */
extern const char *const oracle_symptoms[];

struct oracle {
    enum oracle_kind kind;
    testbed *tested, *reference; /* the same, but for ORACLE_AGAINST */
    size_t place;                /* from 1 among several references, or else 0 */
};

typedef struct ruling {
    bool is_pending; /* ask again once the testbeds have run */
    char *symptom;   /* such as "rule-evaded push" or "disagrees looser"; NULL if all is well */
    const struct measurement *seen, *reference; /* the second may be NULL */
} ruling;

void ruling_clear(ruling *ruling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ruling, ruling_clear)

/* Requests what it needs. The manner is MANNER_TOGETHER or MANNER_ALONE. */
ruling oracle_ask(const struct oracle *oracle, const sample_round *round, sample sample,
                  enum manner manner);

/*
 * For a ruling on a sample alone that has a reference: the outcome that a case should expect, if
 * the call has those effects when nothing stops it.
 */
outcome *oracle_expectation(const struct oracle *oracle, const ruling *ruling,
                            const outcome *unguarded);
