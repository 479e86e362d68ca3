/*
 * Finds where a user's configuration and rules do not do what they seem to
 * (docs/reference/audit.md). What an example does is the gate's reading of Codex. Nothing is run
 * and nothing is written.
 */
#pragma once

#include "core/audit/state.h"

/* With rules_paths (NULL-terminated), only those files count, and no config.toml is read. */
audit *audit_run(const struct config_request *request, const char *const *rules_paths,
                 GError **error);
void audit_free(audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(audit, audit_free)

/* The user's statement that a command's fate lies in a range. */
struct audit_expectation {
    const char *path;
    unsigned line;
    const char *command;
    const char *word; /* for the range; it must last as long as the audit */
    enum fate strictest, loosest;
    bool as_written;
};

void audit_expect(audit *audit, const struct audit_expectation *stated);

/* What a target should be asked, borrowed: for the expectations, and findings down to `lowest`. */
GPtrArray *audit_examples(const audit *audit, enum severity lowest);

/* Judges the expectations, by what was observed if anything was, and ranks the findings. */
void audit_conclude(audit *audit);

size_t audit_count(const audit *audit, enum severity severity);
