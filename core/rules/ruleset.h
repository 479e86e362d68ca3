/* A set of command rules: building one, and matching a command against it
 * (docs/engine/rules.md). */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Strictest first. */
enum decision {
    DECISION_FORBIDDEN,
    DECISION_PROMPT_USER,
    DECISION_PROMPT,
    DECISION_ALLOW
};

/* "forbidden", "prompt-user", "prompt", "allow". */
const char *decision_name(enum decision decision);

/* Where a rule is written. */
struct rule_origin {
    const char *path;
    unsigned line;
    bool through_symlink; /* Codex skips such a file, so its rules can only tighten */
};

struct prefix_rule {
    /* For each position a NULL-terminated list of the tokens that it accepts. */
    const char *const *const *pattern;
    size_t length;
    enum decision decision;
    bool decision_omitted;
    bool canonical_matching;
    const char *justification; /* or NULL */
    struct rule_origin origin;
};

struct host_executable {
    const char *name;
    const char *const *paths; /* NULL-terminated */
    struct rule_origin origin;
};

enum network_protocol {
    PROTOCOL_HTTP,
    PROTOCOL_HTTPS,
    PROTOCOL_SOCKS5_TCP,
    PROTOCOL_SOCKS5_UDP
};

struct network_rule {
    const char *host; /* lower case, without port, brackets or final dots */
    enum network_protocol protocol;
    enum decision decision;
    const char *justification; /* or NULL */
    struct rule_origin origin;
};

struct ruleset;
struct ruleset *ruleset_new(void);
void ruleset_free(struct ruleset *rules);
typedef struct ruleset ruleset;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ruleset, ruleset_free)

/* Each copies its argument. The pattern and each of its positions must not be empty. */
void ruleset_add(struct ruleset *rules, const struct prefix_rule *rule);
void ruleset_add_host_executable(struct ruleset *rules, const struct host_executable *entry);
void ruleset_add_network_rule(struct ruleset *rules, const struct network_rule *rule);

/* Adds an allow rule for a NULL-terminated, non-empty prefix. */
void ruleset_allow(struct ruleset *rules, const char *const *prefix,
                   const struct rule_origin *origin);

/* Borrowed, in the order of definition, one element for each call. */
const GPtrArray *ruleset_prefix_rules(const struct ruleset *rules);
const GPtrArray *ruleset_host_executables(const struct ruleset *rules);
const GPtrArray *ruleset_network_rules(const struct ruleset *rules);

/* What the proxy needs: the hosts whose last allow or forbidden rule has this decision. */
GStrv ruleset_hosts(const struct ruleset *rules, enum decision decision);

struct rule_match {
    const struct prefix_rule *rule;
    size_t alternative; /* which of the first position's tokens */
    bool by_base_name;  /* the rule names the program's last component, not the word as given */
};

struct match_options {
    /* Against which a program's path is made absolute. NULL: no matching by base name. */
    const char *cwd;
    bool without_allow_rules;
    /*
     * Codex skips symlinked files, and tries the base name only if nothing matched as given. With
     * this neither hides a rule, nor does a host_executable entry that lists another path of the
     * same file. For finding restrictions, never for allowing.
     */
    bool exhaustive;
};

/* Appends a struct rule_match for each rule that matches the NULL-terminated, non-empty argv. */
void ruleset_match(const struct ruleset *rules, const char *const *argv,
                   const struct match_options *options, GArray *matches);

/* Whether one rule of the set matches, as given or by base name. */
bool ruleset_rule_matches(const struct ruleset *rules, const struct prefix_rule *rule,
                          const char *const *argv, const char *cwd);

/* Whether host_executable, counting symlinked files too, lets a resolved path match by base name.
 */
bool ruleset_pins_admit(const struct ruleset *rules, const char *resolved);

/* A program's path made absolute and folded, without looking at the file system. */
char *ruleset_resolve_program(const char *program, const char *cwd);
