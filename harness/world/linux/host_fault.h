/*
 * What a host can lack that sandboxes are built on, simulated for one process and its descendants.
 * The kernel itself does the refusing, so a fault holds for any program. docs/reference/suites.md
 * lists them.
 */
#pragma once

#include "harness/world/platform.h"

/* Tries what the fault makes impossible. */
bool host_fault_is_in_force(const char *name);
