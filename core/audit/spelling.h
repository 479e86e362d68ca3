/* A rule's pattern as commands, for examples. Results last as long as the audit. */
#pragma once

#include "core/audit/check.h"

/* One choice among a pattern's alternatives: NULL-terminated, with borrowed words. */
const char **spelling_first(const struct prefix_rule *rule);

/* Puts another choice into words. False once the number is past the last one. */
bool spelling_numbered(const struct prefix_rule *rule, size_t number, const char **words);

/* The first `count` words as a shell command; SIZE_MAX for all. */
const char *spelling_command(audit *audit, const char *const *words, size_t count);

/* The same as a pattern, for a fix: ["git", "push"]. */
const char *spelling_pattern(audit *audit, const char *const *words, size_t count);

/* The command of the rule's first spelling. */
const char *rule_command(audit *audit, const struct prefix_rule *rule);

/*
 * Whether the rule looks like one command that Codex saved. Its later words may be private in ways
 * that no pattern for secrets can tell.
 */
bool rule_is_one_off(const struct prefix_rule *rule);

bool rule_holds_secret(const struct prefix_rule *rule);

/* The rule's program and subcommand, and "..." for the rest. */
const char *rule_abridged(audit *audit, const struct prefix_rule *rule);

static inline bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}
