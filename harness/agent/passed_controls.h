/*
 * The controls that have passed in any world of one run, so that the other worlds need not start
 * the target for them again. It lives in memory that the worlds inherit, and that no target does.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct passed_controls passed_controls;

passed_controls *passed_controls_new(GError **error);
void passed_controls_free(passed_controls *passed);

/* Both take NULL for a set that keeps nothing. A full one keeps no more. */
void passed_controls_add(passed_controls *passed, const char *key);
bool passed_controls_have(const passed_controls *passed, const char *key);
