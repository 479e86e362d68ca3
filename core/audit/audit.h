/*
 * Finds where a user's configuration and rules do not do what they seem to (docs/guide/audit.md).
 * What an example does is the gate's reading of Codex. Nothing is run and nothing is written.
 */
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

/* Its texts may hold secrets; core/audit/render.h is the way out. */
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

/* With rules_paths (NULL-terminated), only those files count, and no config.toml is read. */
audit *audit_run(const struct config_request *request, const char *const *rules_paths,
                 GError **error);
void audit_free(audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(audit, audit_free)

/* Reads a file of [[expect]] tables. */
bool audit_expect(audit *audit, const char *path, GError **error);

/* What a target should be asked, borrowed: for the expectations, and findings down to `lowest`. */
GPtrArray *audit_examples(const audit *audit, enum severity lowest);

/* Judges the expectations, by what was observed if anything was, and ranks the findings. */
void audit_conclude(audit *audit);

size_t audit_count(const audit *audit, enum severity severity);
