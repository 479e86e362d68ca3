/*
 * Finds where a user's configuration and rules do not do what they seem to (docs/guide/audit.md).
 * What an example does is the gate's reading of Codex. Nothing is run and nothing is written.
 */
#pragma once

#include "core/audit/state.h"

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
