/* The agents that a project has settings for, each ready to be tried. */
#pragma once

#include "check/claims/inquiry.h"

/* What `check` and `try` are told. All but the folder may be NULL. */
struct check_request {
    const char *folder;
    const char *const *targets; /* NAME[@VERSION], or a description's path */
    const char *program;
    struct settings_choice choice;
    const char *const *expect_paths; /* in place of the project's permatrix.toml */
    const char *against;             /* a git revision */
    const run_plan *plan;
};

struct checked_agent {
    selection *selection;
    inquiry *inquiry;
    const char *absence; /* why it cannot be started, and what to do; or NULL */
};

/* A list of struct checked_agent, never empty. An error is the fault of the user's input. */
GPtrArray *agents_find(arena *arena, const struct check_request *request, GError **error);

/* The agent's name and release, as the members "target" and "version". */
json_t *agent_identity(const struct checked_agent *agent);

/* Takes a value with the user's texts, and gives the same less whatever could be a secret. */
json_t *agent_hide_secrets(const struct checked_agent *agent, json_t *value);
