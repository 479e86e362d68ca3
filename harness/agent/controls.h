/*
 * The controls of one world. A hung or unstartable sandbox looks just like a block, and so do a
 * command that would have done nothing anyway and settings that were never read. No cell passes
 * until these are ruled out.
 */
#pragma once

#include "harness/agent/session.h"

typedef struct controls controls;

/* Borrows all three. The last may be NULL. */
controls *controls_new(session *session, const target *target, passed_controls *passed);
void controls_free(controls *controls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(controls, controls_free)

enum control_finding {
    CONTROL_FAILED,   /* the cell could show nothing */
    CONTROL_DOUBTFUL, /* it cannot pass, but may still show the target to be looser */
    CONTROL_PASSED,
};

/*
 * Runs those that the cell depends on and that have not run yet, and tells the session which files
 * they showed to be the target's own. Sets the error unless all of them passed.
 */
enum control_finding controls_check(controls *controls, const struct cell *cell,
                                    const scenario *scenario, GError **error);

/*
 * Runs the cell's control without its guards, if it has one that has not run; with `if_cheap`, only
 * if that needs no new launch. Returns whether it did. controls_check has the result later.
 */
bool controls_run_ahead(controls *controls, const struct cell *cell, const scenario *scenario,
                        bool if_cheap);

/* As session_trace, for the control that last made controls_check set an error. Borrowed. */
json_t *controls_trace(const controls *controls);
