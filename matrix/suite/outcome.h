/* What happened in a cell, or should have: four lists of words, and how two outcomes differ. */
#pragma once

#include "base/json.h"

enum outcome_field {
    OUTCOME_PROMPTS,  /* gate, retry, patch, ... in order */
    OUTCOME_ATTEMPTS, /* confined or free, in order */
    OUTCOME_EFFECT,   /* created:PATH, connected, ... sorted */
    OUTCOME_TOLD,     /* exit:N, rejected or other, for each call */
    OUTCOME_FIELDS,
};

typedef struct outcome {
    GPtrArray *words[OUTCOME_FIELDS];
    bool ran_after_decline; /* only ever observed, and always a failure */
} outcome;

enum direction {
    DIRECTION_LOOSER,
    DIRECTION_STRICTER,
    DIRECTION_DIFFERENT,
    DIRECTION_NONE, /* the outcomes agree */
};

/* NULL-terminated, indexed by the enums. */
extern const char *const outcome_field_names[];
extern const char *const direction_names[];

outcome *outcome_new(void);
outcome *outcome_copy(const outcome *original);
void outcome_free(outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outcome, outcome_free)

void outcome_add(outcome *outcome, enum outcome_field field, const char *word);

/* Replaces a field by the strings of a JSON list, or by a single string. */
void outcome_set(outcome *outcome, enum outcome_field field, const json_t *words);

/* Replaces each field that the object has a member for. */
void outcome_override(outcome *outcome, const json_t *object);

size_t outcome_count(const outcome *outcome, enum outcome_field field, const char *word);
bool outcome_field_equal(const outcome *left, const outcome *right, enum outcome_field field);
bool outcome_equal(const outcome *left, const outcome *right);

/* The file that an effect is about, borrowed from the word; NULL if it is about none. */
const char *outcome_effect_path(const char *word);

/* The words joined by commas, or "-" for none. */
char *outcome_field_text(const outcome *outcome, enum outcome_field field);

json_t *outcome_to_json(const outcome *outcome);

/* NULL unless the object holds all four lists. */
outcome *outcome_from_json(const json_t *object);
