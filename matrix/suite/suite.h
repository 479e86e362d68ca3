/* A suite's cells: every combination of its axes, each with the one table row that covers it. */
#pragma once

#include "matrix/suite/catalogue.h"
#include "matrix/suite/row.h"

enum {
    SUITE_MAX_COMBINATIONS = 5 * 1000 * 1000,
    SUITE_MAX_CELLS = 200 * 1000,
};

typedef struct suite {
    const toml_file *declaration;
    const char *name;
    const char *about;
    const char *protocol; /* what a target must speak, or "any" */
    const char *target;   /* the one target that it is for, whatever the protocol; or NULL */
    bool scored;          /* gives a score, not a pass or fail */
    json_t *layer;        /* the scenario that all its cells start from */
    json_t *terms;        /* as written */
    GPtrArray *axes;      /* of axis */
    axis *answers;
    GPtrArray *rows;  /* of row */
    GPtrArray *cells; /* of struct cell, in the order of the axes' values */
    vocabulary *vocabulary;
} suite;

struct cell {
    char *id;
    const suite *suite;
    struct point point;
    const char *answer;
    const row *row;
    outcome *expected;
};

/* Borrows from the catalogue. A gap, an overlap or a dead row in the table is an error. */
suite *suite_compile(catalogue *catalogue, const char *name, GError **error);
void suite_free(suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(suite, suite_free)

/* The cell's layers merged over a base, which may be NULL. Shares values with them. */
json_t *cell_scenario(const struct cell *cell, const json_t *base);
