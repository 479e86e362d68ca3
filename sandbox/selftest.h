/* Trying a backend for real, in a scratch folder, to learn whether this host can run it. */
#pragma once

#include "sandbox/sandbox.h"

/*
 * Runs a shell under the backend, read-only and then with a workspace, and judges by the files that
 * it could make. An error gives cause and remedy. Adds to `limits` a sentence on each thing that
 * works less well here than it could.
 */
bool selftest_run(const struct sandbox_backend *backend, GPtrArray *limits, GError **error);
