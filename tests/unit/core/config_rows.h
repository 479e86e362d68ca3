/* Rows of configuration files and what they must come to, for the config tests. */
#pragma once

#include "core/config/config.h"

/*
 * In every text "@" stands for a scratch folder, which holds home/, etc/ and the workspace ws/.
 * A NULL member is not set up or not checked.
 */
struct config_row {
    const char *name;
    const char *user, *project, *requirements;
    const char *files[8]; /* path, content, ...; content "->X" makes a link */
    const char *assign[4];
    struct config_request request;
    const char *thread, *turn; /* JSON, with ' for " */

    const char *want;      /* "POLICY REVIEWER MODE NETWORK" */
    const char *access[6]; /* "write PATH", "read PATH" or "deny PATH" */
    const char *warning;   /* a fragment; without one, there may be no warning */
    const char *error;     /* a fragment, from loading or from the turn */
};

#define TRUSTED "[projects.'@/ws']\ntrust_level = 'trusted'\n"

void config_check_rows(const struct config_row *rows, size_t count);

/* Checks the row, and gives its configuration. The scratch folder is gone by then. */
config *config_check_row(const struct config_row *row);
