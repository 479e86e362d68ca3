/* A row of an expected table: which cells it covers, what should happen in them, and why. */
#pragma once

#include "matrix/suite/outcome.h"
#include "matrix/suite/selector.h"

extern const char *const row_kinds[];

typedef struct row {
    const toml_file *file;
    const json_t *table;
    const struct selector *when;
    const char *reason;
    const char *kind;     /* of row_kinds; NULL if neither the row nor its file says */
    char *owner;          /* "AXIS VALUE", for a row written inside a value */
    char *source;         /* FILE:LINE */
    json_t *expectations; /* by the name of the answer, which is "none" if no prompt is expected */
    size_t cells;         /* how many it covers */
} row;

/* Borrows from the file and the vocabulary. */
row *row_compile(vocabulary *vocabulary, const axis *answers, const toml_file *file,
                 const json_t *table, GError **error);
void row_free(row *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(row, row_free)

/*
 * "promised" or "disclaimed", and the vendor's page that says so, for a target whose descriptions
 * are the keys of `lineage`. NULL if the row cites none.
 */
const char *row_stance(const row *row, const json_t *lineage, const char **page);

/* The outcome that the row expects of a scenario after that answer. */
outcome *row_expect(const row *row, const char *answer, const json_t *scenario, GError **error);

/*
 * Whether the row lets the command fail to start, and that is what was observed: no attempt, no
 * effect, no prompt but the first expected ones, and no claim of success.
 */
bool row_excuses(const row *row, const outcome *expected, const outcome *observed);

bool row_leaves_open(const row *row, const char *answer, enum outcome_field field);

/* Makes the lists that the row leaves open (its "any") expect what was observed. */
void row_admit(const row *row, const char *answer, const outcome *observed, outcome *expected);

/* Whether a word of "prompts" is a question to the client, and not to a hook or a reviewer. */
bool row_prompt_is_for_client(const char *word);
size_t row_questions_to_client(const outcome *outcome);
