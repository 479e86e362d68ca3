/*
 * The controls of one world. A hung or unstartable sandbox looks just like a block, and so does a
 * command that would have done nothing anyway; no cell is judged until both are ruled out.
 */
#pragma once

#include "harness/agent/session.h"

typedef struct controls controls;

controls *controls_new(session *session, const target *target);
void controls_free(controls *controls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(controls, controls_free)

/* Runs those that the cell depends on and that have not run yet. Fails if one has ever failed. */
bool controls_check(controls *controls, const char *cell_id, const json_t *scenario,
                    GError **error);
