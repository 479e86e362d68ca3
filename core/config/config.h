/*
 * The configuration in force for one working directory: every layer merged, project trust and its
 * defaults applied, and the result held to the administrator's requirements. Loading reads a few
 * small files and writes nothing.
 */
#pragma once

#include <stdbool.h>

#include "base/json.h"
#include "core/config/approval_policy.h"
#include "sandbox/profile.h"

/* What a command line asks for. Every member may be left zero. */
struct config_request {
    const char *home;          /* by default $CODEX_HOME, or else ~/.codex */
    const char *system_folder; /* by default /etc/codex */
    const char *cwd;           /* by default the process's */
    const char *profile;       /* -p: layers HOME/NAME.config.toml over the user's file */
    char **assignments;        /* -c: "dotted.key=value" */
    char **enable, **disable;  /* features */
    char **add_dirs;           /* more workspace roots */
    const char *model;
    const char *approval_policy; /* a name; unlike in a file, "untrusted" is one */
    const char *reviewer;
    const char *sandbox_mode;       /* -s; unlike in a file, "external-sandbox" is one */
    const char *permission_profile; /* -P */
    bool strict;                    /* an unknown key is an error */
    bool ignore_rules;              /* leaves out the user's and the project's rules folders */
    bool bypass_hook_trust;
    bool read_only_by_default; /* trust does not choose the permissions, as for `sandbox` */
};

/* Where a setting was written. Line 0 means that path is not a file: "-c", "default", "client". */
struct config_origin {
    const char *path;
    unsigned line;
};

enum warning_kind {
    WARNING_SETTING_IGNORED,
    WARNING_HOOK_SKIPPED,
    WARNING_ENGINE_LIMIT, /* Codex does what the setting says, and only the engine does not */
};

struct config_warning {
    struct config_origin origin;
    const char *message; /* without the origin */
    enum warning_kind kind;
};

enum project_trust {
    TRUST_UNDECIDED,
    TRUST_UNTRUSTED,
    TRUST_TRUSTED,
};

struct config_provider {
    const char *id;
    const char *base_url; /* NULL if the provider is not defined under [model_providers] */
    const char *env_key;  /* the variable that holds the API key, or NULL */
    const json_t *table;  /* all of [model_providers.ID], type-checked, or NULL */
    unsigned request_max_retries, stream_max_retries, stream_idle_timeout_ms;
};

struct config_features {
    bool shell_tool; /* off: the model gets no tool that runs commands */
    bool hooks, guardian_approval, write_stdin_approval;
    bool exec_permission_approvals, request_permissions_tool, network_proxy;
};

enum hook_event {
    HOOK_PRE_TOOL_USE,
    HOOK_PERMISSION_REQUEST,
};

/* Named as hooks/list names them, in lower case. Only a trusted or managed hook may run. */
enum hook_trust {
    HOOK_UNTRUSTED,
    HOOK_MODIFIED, /* trusted once, and changed since */
    HOOK_TRUSTED,
    HOOK_MANAGED,
};

struct config_hook {
    enum hook_event event;
    const char *matcher; /* or NULL; use config_hook_applies */
    const char *command;
    unsigned timeout_s;
    const char *key, *hash; /* what [hooks.state."KEY"] trusted_hash must say */
    const char *source;     /* the layer: "system", "user", "project", "sessionFlags", ... */
    enum hook_trust trust;
    bool enabled;
    bool runs; /* enabled and trusted; any other enabled hook has a warning */
    struct config_origin origin;
};

/* One of the requirements' prefix_rules, already validated. */
struct config_rule {
    const json_t *pattern; /* an array, each element an array of alternative tokens */
    const char *decision;  /* "prompt", "prompt-user" or "forbidden" */
    const char *justification;
    bool canonical_matching;
    struct config_origin origin;
};

/* Owns everything that it points to. Change it only through the functions below. */
typedef struct config {
    const char *home, *cwd; /* absolute */
    enum project_trust trust;

    const char *model; /* NULL if nothing names one */
    struct config_provider provider;

    struct approval_policy approval_policy;
    bool auto_review;            /* the reviewer is Guardian, not the user */
    bool auto_review_required;   /* the requirements force Guardian for this model */
    bool ignore_allow_rules;     /* ... or drop allow rules and amendments for it */
    const char *guardian_policy; /* policy text for Guardian, or NULL */

    struct profile *profile;  /* complete: workspace roots, $TMPDIR and deny_read are in it */
    const char *profile_name; /* ":workspace", "mine"; NULL for a client's own sandboxPolicy */
    /* The profile's [permissions.NAME.network], inherited and type-checked; NULL unless the
     * profile's network is NETWORK_PROXY. */
    const json_t *proxy_settings;

    struct config_features features;
    bool allow_login_shell;

    GArray *hooks;            /* of struct config_hook, lowest layer first */
    GPtrArray *rules_folders; /* each LAYER/rules that counts, lowest first; it may not exist */
    GArray *required_rules;   /* of struct config_rule */
    GArray *warnings;         /* of struct config_warning; a turn may append */

    struct {
        struct config_origin trust, approval_policy, reviewer, profile;
    } origins;

    struct config_store *store; /* private */
} config;

/*
 * thread is the params of thread/start, or NULL. Of them cwd, model, modelProvider, config,
 * approvalPolicy, approvalsReviewer, sandbox and permissions are read, and beat the request. A
 * choice that the requirements disallow becomes an allowed one, with a warning.
 */
config *config_load(const struct config_request *request, const json_t *thread, GError **error);

/*
 * Applies the params of turn/start, for this turn and those after it: cwd, model, approvalPolicy,
 * approvalsReviewer, sandboxPolicy and permissions. A choice that the requirements disallow is an
 * error, and then nothing changes. On success config->profile may be a new object.
 */
bool config_apply_turn(config *config, const json_t *turn, GError **error);

void config_free(config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(config, config_free)

/* A command's environment: what [shell_environment_policy] makes of the inherited one. */
GStrv config_environment(const config *config, const char *const *inherited);

/* The profile as the protocol's SandboxPolicy, for the result of thread/start. */
json_t *config_sandbox_json(const config *config);

/* Whether the hook's matcher selects the tool: "Bash" or "apply_patch". */
bool config_hook_applies(const struct config_hook *hook, const char *tool_name);

/* "PATH:LINE", or just the path. */
char *config_origin_text(struct config_origin origin);
