/*
 * What a host can lack that sandboxes are built on, simulated for one process and its descendants.
 * The kernel itself does the refusing, so a fault holds for any program. docs/suites.md lists them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Gives the calling process the faults, for good, and then proves that it has each. The list may be
 * NULL. A fault that mounts needs an isolated world's capabilities, and one that sets a limit does
 * so for the caller's whole user namespace. Sets errno too.
 */
bool host_fault_impose(const char *const *names, GError **error);

/* Tries what the fault makes impossible. */
bool host_fault_is_in_force(const char *name);
