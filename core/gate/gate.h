/*
 * The gate: whether a command runs, asks or is refused, where it runs, and what follows a denial.
 * Codex's reading is worked out first, and the steps after it can only tighten it. It looks at
 * the file system only to tell which files a program's name, or a call of git, leads to.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "core/config/approval_policy.h"
#include "core/rules/ruleset.h"
#include "sandbox/profile.h"

#define GATE_MAX_SCRIPT_BYTES ((size_t)4 << 20)

/* What holds for a whole turn. */
struct gate_context {
    struct approval_policy policy;
    const struct ruleset *rules;
    const struct profile *profile;
    const char *search_path; /* the PATH that commands get, or NULL */
    bool allow_login_shell;
    bool additional_permissions_enabled; /* the feature exec_permission_approvals */
    bool client_asks_humans; /* it has declared that it can show a prompt-user request */
    bool ignore_allow_rules; /* [auto_review] ignore_rules names the model */
    bool no_sandbox_backend; /* a restricted profile cannot be enforced here */
};

/* The call's sandbox_permissions. */
enum escalation {
    ESCALATION_ABSENT,
    ESCALATION_USE_DEFAULT,
    ESCALATION_REQUIRED,
    ESCALATION_ADDITIONAL,
};

/* Knows "use_default", "require_escalated" and "with_additional_permissions". */
bool escalation_from_name(const char *name, enum escalation *escalation, GError **error);

enum login_choice {
    LOGIN_ABSENT,
    LOGIN_YES,
    LOGIN_NO
};

/* One exec_command call. */
struct gate_request {
    const char *shell; /* its path: never a program that the model chose */
    const char *script;
    const char *cwd; /* absolute */
    enum login_choice login;
    enum escalation escalation;
    const char *justification;       /* or NULL */
    bool has_additional_permissions; /* the member is there and asks for something */
    const char *const *prefix_rule;  /* the model's proposal, NULL-terminated; or NULL */
};

/* Strictest first. */
enum gate_action {
    GATE_REFUSE,
    GATE_ASK_HUMAN, /* every time: no hook, Guardian or cached approval may answer */
    GATE_ASK,
    GATE_RUN,
};

enum gate_cause {
    CAUSE_NONE,
    CAUSE_BAD_ARGUMENTS, /* the model gets this refusal bare, the others as a failed start */
    CAUSE_RULE,
    CAUSE_FORCED_REMOVAL,
    CAUSE_UNREADABLE, /* too deeply wrapped or too large to tell what it runs */
    CAUSE_ESCALATION,
    CAUSE_UNTRUSTED,
    CAUSE_NO_SANDBOX,
};

/* Most confined first. */
enum placement {
    PLACEMENT_SANDBOX,
    PLACEMENT_WIDENED,     /* the profile and the call's additional permissions: profile_grant */
    PLACEMENT_OPEN_WRITES, /* deny entries still hold: profile_open_writes */
    PLACEMENT_UNSANDBOXED,
};

struct gate_reading {
    enum gate_action action;
    enum gate_cause cause;          /* of a refusal or a question */
    const struct prefix_rule *rule; /* with CAUSE_RULE; borrowed from the set */
    enum placement placement;       /* of the first attempt, once any question is answered yes */
    bool retries;                   /* a denied first attempt may be repeated, unsandboxed */
};

enum gate_step_kind {
    /* Codex's reading: each segment, followed by what is found in it. */
    STEP_SEGMENT,
    STEP_OPAQUE, /* the script cannot be split, so the whole argv is the one segment */
    STEP_RULE,
    STEP_FORCED_REMOVAL,
    STEP_TOO_DEEP,
    /* Among all literal commands; this includes most of what Codex finds. */
    STEP_FOUND_RULE,
    STEP_FOUND_REMOVAL,
    STEP_FOUND_TOO_DEEP,
    /* Why a segment's allow rule does not count. */
    STEP_OPAQUE_ALLOW,
    STEP_MISREAD, /* bash would run other words than Codex matched */
    STEP_WRITABLE_PROGRAM,
    STEP_WRITABLE_REPOSITORY,
    STEP_UNPINNED_PROGRAM, /* by a host_executable entry that Codex skips */
    STEP_LINKED_ALLOW,     /* the rule is in a symlinked file */
};

struct gate_step {
    enum gate_step_kind kind;
    GStrv words;
    const struct prefix_rule *rule; /* or NULL */
};

struct gate_verdict {
    struct gate_reading engine; /* what to do */
    struct gate_reading codex;  /* what Codex would do */
    GStrv argv;                 /* shell, -lc or -c, script */
    char *refusal;              /* with GATE_REFUSE: the text for the model */
    char *reason;               /* with a question: the text for whoever is asked; may be NULL */
    GStrv amendment;            /* the prefix to propose with the question, or NULL */
    GStrv retry_amendment;      /* the same for a question about the retry */
    GArray *steps;              /* of struct gate_step, from gate_explain; otherwise NULL */
};

struct gate_verdict *gate_decide(const struct gate_context *context,
                                 const struct gate_request *request);
/* The same, and keeps the steps that led there. */
struct gate_verdict *gate_explain(const struct gate_context *context,
                                  const struct gate_request *request);
void gate_verdict_free(struct gate_verdict *verdict);
typedef struct gate_verdict gate_verdict;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gate_verdict, gate_verdict_free)

/* One sentence for a question: where the command will run, and that a retry may be unsandboxed. */
const char *gate_placement_notice(const struct gate_reading *reading);

/* Whether a sandboxed attempt looks denied. Death by a signal has the exit code 128 + its number.
 */
bool gate_looks_denied(int exit_code, const char *output, size_t size);

/* Who said yes before the first attempt. A cached approval is the user's. */
enum approver {
    APPROVER_NOBODY,
    APPROVER_GUARDIAN,
    APPROVER_HOOK,
    APPROVER_USER
};

enum retry {
    RETRY_NEVER,
    RETRY_ASK,
    RETRY_UNASKED
};

/* What follows a first attempt that looks denied. */
enum retry gate_retry(const struct gate_reading *reading, enum approver approver);

#define GATE_RETRY_REASON "command failed; retry without sandbox?"
