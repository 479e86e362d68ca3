/* A verdict of gate_explain, told layer by layer for `permatrix explain` (docs/engine/explain.md).
 */
#pragma once

#include "core/config/config.h"
#include "core/gate/gate.h"

json_t *explain_account(const config *config, const struct gate_verdict *verdict);

/* The same facts as lines that are harmless to a terminal. */
char *explain_account_text(const json_t *account);
