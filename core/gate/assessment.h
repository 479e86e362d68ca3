/*
 * Inside the gate: what is known about a script before the policy is applied to it.
 *
 * A script is plain if it is only literal words joined by `&&`, `||`, `;`, `|` or newlines. It is
 * split into its commands, and leaves the sandbox if a rule allows every one. An allow rule does
 * not count for:
 *
 *   Case                                                  Example
 *   ---------------------------------------------------   -----------------------------------------
 *   A script that is not plain, also inside an allowed    make >log, A=1 make, sh -c 'make *'
 *    shell, and even if the rule spells it out
 *   A script that the shell divides differently than      A backslash-newline or carriage return
 *    Codex does                                           inside a word
 *   A program matched by base name whose path or links    ./git, or any relative path after cd
 *    lead through a writable root
 *   A bare name, also behind a wrapper, that PATH finds   git, with .venv/bin/git present
 *    in a writable root, directly or through a link
 *   git, where the profile lets a command write the       git status in a clone inside the
 *    repository's settings or hooks, those of a           workspace, or after cd
 *    submodule, or a file that they name
 *
 * Without a sandbox, the workspace stands for the writable roots. A rule that names the path, such
 * as `["./gradlew"]`, does count. `PATH` is the one that the command is given, at the time of the
 * decision; what a login profile adds to it is not seen.
 *
 * Forced removal is `rm` with `-f` in any cluster, or any abbreviation of `--force`, before `--`.
 * It needs an approval in every mode. So does a command inside more than eight wrappers. An allow
 * rule excuses either only if its pattern reaches the command: `["sudo", "rm", "-f", "lock"]` does,
 * `["sudo"]` does not.
 */
#pragma once

#include "core/gate/gate.h"
#include "core/shell/removal.h"

/* All that the decision needs. Each step after Codex's reading can only make it worse. */
struct findings {
    const struct prefix_rule *rule; /* the strictest that is not an allow, or NULL */
    enum danger danger;
    bool any_matched;   /* by a rule of any decision */
    bool any_unmatched; /* some segment falls back on the policy */
};

struct segment {
    const char *const *argv;
    size_t allowed_words;   /* the longest allow rule that still counts; 0 if there is none */
    bool by_base_name;      /* how its rules matched */
    bool is_checked;        /* its program has been looked at */
    size_t dangerous_words; /* how long an allow rule must be to excuse it; 0 if it is harmless */
    bool cannot_be_allowed; /* not even by a rule that spells it out */
};

struct assessment {
    struct findings codex, engine;
    GArray *segments;
    GPtrArray *plain; /* NULL if the script cannot be split */
};

/* argv is shell, flag and script, and must outlive the survey. steps may be NULL. */
void assessment_init(struct assessment *assessment, const struct gate_context *context,
                     const char *const *argv, const char *cwd, GArray *steps);
void assessment_clear(struct assessment *assessment);
