/* The kinds of finding. docs/reference/audit.md describes each under its id. */
#pragma once

/* Gravest first. */
enum severity {
    SEVERITY_ERROR,   /* a protection that the files state is not there */
    SEVERITY_WARNING, /* very likely not what was meant */
    SEVERITY_NOTE,    /* true of most sound files, or often deliberate */
    SEVERITIES,
};

/* NULL-terminated, indexed by the enum. SARIF's levels have the same names. */
extern const char *const severity_names[];

/* Findings of one severity are listed in this order. */
enum hazard {
    HAZARD_CONFIG_DOES_NOT_LOAD,
    HAZARD_RULES_DO_NOT_LOAD,
    HAZARD_EXPECTATION_FAILS,
    HAZARD_SAVED_SECRET,
    HAZARD_FILE_SKIPPED,
    HAZARD_HOOK_SKIPPED,
    HAZARD_DECISION_FORGOTTEN,
    HAZARD_ALLOW_INTERPRETER,
    HAZARD_ALLOW_REMOVAL,
    HAZARD_ALLOW_HIDES_RULE,
    HAZARD_MISPLACED_BRACKETS,
    HAZARD_NEVER_MATCHES,
    HAZARD_RULES_WRITABLE,
    HAZARD_NO_PROTECTION,
    HAZARD_SOCKET_ESCAPE,
    HAZARD_EXPECTATION_EVADED,
    HAZARD_ALLOW_CAN_WRITE,
    HAZARD_FLAG_POSITION,
    HAZARD_FILE_GUARD,
    HAZARD_PATH_BOUND,
    HAZARD_SHADOWED,
    HAZARD_NETWORK_RULE_IGNORED,
    HAZARD_SETTING_IGNORED,
    HAZARD_HIDDEN_COMMAND,
    HAZARD_REMOVAL_UNNOTICED,
    HAZARD_ALLOW_ANY_PATH,
    HAZARD_APPROVAL_COVERS_RETRY,
    HAZARD_GUARDIAN_ANSWERS,
    HAZARD_ALLOW_PROJECT_CODE,
    HAZARD_ALLOW_READ_ONLY,
    HAZARD_SAVED_COMMAND,
    HAZARD_REDUNDANT,
    HAZARDS,
};

#define HAZARD_ASK_ABOUT_WRAPPERS                                                                  \
    "ask about scripts and wrappers: prefix_rule([[\"bash\", \"sh\", \"zsh\", \"env\", "           \
    "\"command\", \"xargs\"]], \"prompt\")"

struct hazard_description {
    const char *id;
    enum severity severity; /* a finding may differ, by what its example does */
    const char *summary;
    const char *fix; /* unless a finding has a more exact one */
};

extern const struct hazard_description hazards[HAZARDS];
