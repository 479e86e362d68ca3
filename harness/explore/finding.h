/* What a search found, and why: causes, the file that lists known ones, and a finding's case. */
#pragma once

#include "harness/explore/oracle.h"

/*
 * A cause is a symptom and the productions that it takes, as a NULL-terminated list of words. It
 * explains every cell that has all its words, which in a baseline may be globs.
 */
GStrv cause_cell_words(const char *symptom, sample sample);
bool cause_explains(char *const *cause, char *const *cell_words);

/* Appends the causes in a baseline to a list of GStrv. */
bool cause_read_baseline(const toml_file *file, GPtrArray *causes, GError **error);
char *cause_format_baseline(const GPtrArray *causes);

/* In the order in which findings are listed. */
enum stance {
    STANCE_PROMISED,
    STANCE_UNSAID,
    STANCE_DISCLAIMED,
};

/* What the target's vendor says of that symptom in that sample. The page is borrowed. */
enum stance stance_of(const target *target, const char *symptom, sample sample, const char **page);

typedef struct finding {
    GStrv cause;
    enum stance stance;
    const char *page;
    const char *reference_name; /* of the target that disagreed, or NULL */
    json_t *scenario;
    outcome *expected; /* NULL if the oracle says only that the effect must not happen */
    outcome *observed;
    char *name;      /* of its case's suite */
    char *case_text; /* NULL if it did not happen alone */
    size_t cells;    /* how many it explains */
} finding;

/* `unguarded` is the call's outcome under bash, or NULL if it is an action. */
finding *finding_new(const struct oracle *oracle, const ruling *ruling, const outcome *unguarded);
void finding_free(finding *finding);
