/* What an audit holds: the files that it has read, and its findings so far. */
#pragma once

#include "core/audit/hazard.h"
#include "core/config/config.h"
#include "core/gate/gate.h"

/* What becomes of a command that the model issues without asking to escalate. Strictest first. */
enum fate {
    FATE_REFUSED,
    FATE_ASKED,
    FATE_SANDBOXED,
    FATE_UNSANDBOXED,
    FATE_UNKNOWN,
};

/* Indexed by the enum: one word, and a phrase that follows "it". */
extern const char *const fate_names[];
extern const char *const fate_phrases[];

/* A command and its fate. */
struct example {
    const char *script; /* NULL if there is nothing to try */
    enum fate predicted;
    bool by_rule;                         /* it is a rule that refuses or asks */
    const struct prefix_rule *overlooked; /* a restriction that only the engine applies, or NULL */
    enum fate observed;                   /* on a target */
    const char *unproven;                 /* why a target gave no answer, or cannot be asked */
};

/* Its texts may hold secrets; check/audit/render.h is the way out. */
struct finding {
    enum hazard hazard;
    enum severity severity;
    const char *path;
    unsigned line; /* 0 for a whole file, or a setting that is in none */
    const char *message, *fix;
    const char *example; /* as shown: the script that is tried, or its first words; may be NULL */
    struct example tried;
};

/* Codex reads only the first kind. */
enum file_standing {
    FILE_READ,
    FILE_LINKED,
    FILE_NESTED,
    FILE_MISNAMED
};

struct rules_file {
    const char *path;
    const char *text; /* NULL if it cannot be read as text */
    enum file_standing standing;
};

typedef struct audit {
    config *config;
    GArray *files;           /* of struct rules_file, in the order of loading */
    GPtrArray *findings;     /* of struct finding */
    GPtrArray *expectations; /* private */
    size_t rule_count, accepted_count;
    bool config_is_broken; /* so config holds only defaults */
    char *target;          /* on which the examples were run, or NULL */
    size_t tried_count;    /* how many distinct commands that was */

    /* For the checks. */
    GStringChunk *strings;
    GHashTable *private_words; /* of rules and expectations, which no report shows */
    GHashTable *tried;        /* a script -> its struct example; many rules can share one example */
    struct ruleset *rules;    /* of the files that load, each distinct rule once */
    struct ruleset *in_force; /* if a file does not load, the few that Codex is left with */
} audit;
