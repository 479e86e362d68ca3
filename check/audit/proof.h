/* Asks a real agent what becomes of an audit's examples. None of them is run. */
#pragma once

#include "core/audit/audit.h"
#include "harness/selection.h"

/* Reads a file of [[expect]] tables. */
bool audit_expect_file(audit *audit, const char *path, GError **error);

/*
 * Fills in what was observed for the audit's examples down to `lowest`. Fails if the target left
 * any of them unanswered. The selection's target must be loaded.
 */
bool audit_prove(audit *audit, selection *selection, enum severity lowest, GError **error);
