/* Inside a rule set: how rules are stored, and the index that finds a command's few candidates. */
#pragma once

#include "core/rules/ruleset.h"

/* How many of a command's first words can tell rules apart without a scan. */
#define RULE_INDEX_DEPTH 8

struct stored_rule {
    struct prefix_rule rule;
    const char *const *const *compared; /* the pattern, folded under canonical_matching */
    size_t order;
    const void *space[];
};

/* A rule is filed under the hash of each spelling of its first few tokens. */
struct index_entry {
    const struct stored_rule *stored;
    size_t alternative; /* which of the first position's tokens */
    guint next;         /* in the same bucket; positions count from 1 */
};

struct rule_index {
    GHashTable *buckets; /* hash -> position of the latest entry */
    GArray *entries;
    size_t depth; /* of the longest key */
};

struct ruleset {
    GStringChunk *text;
    const char *latest_path;
    GPtrArray *prefix_rules, *host_executables, *network_rules;
    /* name -> its last host_executable entry, in the files that Codex reads and in all */
    GHashTable *pins, *all_pins;
    struct rule_index exact, canonical;
};

void rule_index_init(struct rule_index *index);
void rule_index_clear(struct rule_index *index);
void rule_index_add(struct rule_index *index, const struct stored_rule *stored);

/* A key's hash after one more token. The empty key's is 0. */
guint64 rule_index_extend(guint64 hash, const char *token);

/* Iterating a bucket; both give NULL at its end. An entry is only a candidate. */
const struct index_entry *rule_index_first(const struct rule_index *index, guint64 hash);
const struct index_entry *rule_index_next(const struct rule_index *index,
                                          const struct index_entry *entry);

/* The form in which canonical_matching compares a token. */
char *rule_token_fold(const char *token);
