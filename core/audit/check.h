/* Inside the audit: the checks, and what they share. */
#pragma once

#include <stdint.h>

#include "core/audit/state.h"

#define AUDIT_SHELL "/bin/bash"

/* Text that lasts as long as the audit. */
const char *audit_printf(audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The caller frees the verdict. */
struct gate_verdict *audit_decide(const audit *audit, const struct ruleset *rules,
                                  const char *script);

/*
 * Under the rules that load; audit_try_in_force, under those that Codex really has. The script must
 * last as long as the audit.
 */
struct example audit_try(audit *audit, const char *script);
struct example audit_try_in_force(audit *audit, const char *script);
#define NO_EXAMPLE ((struct example){ .predicted = FATE_UNKNOWN, .observed = FATE_UNKNOWN })

/* Whether the command gets past a rule that restricts. */
bool fate_escapes(enum fate fate, const struct prefix_rule *rule);

/* The finding has its hazard's severity and fix, which the caller may replace. */
struct finding *audit_report(audit *audit, enum hazard hazard, const struct rule_origin *origin,
                             struct example tried, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* For a message of the form "cause; remedy". */
struct finding *audit_report_message(audit *audit, enum hazard hazard,
                                     const struct rule_origin *origin, struct example tried,
                                     const char *message);

/* Takes "PATH:LINE: " off the front of an error, if it is there. */
const char *audit_locate(audit *audit, const char *message, struct rule_origin *origin);

/*
 * Fills files, rules and in_force, and reports files that do not load and repeated rules. Fails if
 * one of rules_paths is no rules file at all.
 */
bool audit_load_rules(audit *audit, const char *const *rules_paths, GError **error);

/* Of the findings in one file that have the same cause, keeps one, which names the others' lines.
 */
void audit_merge_findings(audit *audit);

void check_settings(audit *audit);
void check_overlaps(audit *audit);
void check_allow_paths(audit *audit, const GPtrArray *allow_rules);
void check_expectations(audit *audit);

/* These return whether they found the rule so mistaken that no more need be said of it. */
bool check_secret(audit *audit, const struct prefix_rule *rule);
bool check_pattern(audit *audit, const struct prefix_rule *rule);
bool check_decision(audit *audit, const struct prefix_rule *rule);
bool check_allow(audit *audit, const struct prefix_rule *rule);

/* The ways to write one command that Codex does not see through. */
struct disguises {
    const struct disguise *order[8];
    size_t count;
};

struct disguises disguises_all(void);

/* Those that run unasked under the audited rules, loosest first. */
struct disguises disguises_rank(audit *audit);
const char *disguise_apply(audit *audit, const struct disguise *disguise, const char *command);

void check_restriction(audit *audit, const struct prefix_rule *rule,
                       const struct disguises *disguises);
