/* Inside the gate: what is known about a script before the policy is applied to it. */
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
