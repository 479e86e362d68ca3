/* Names that cases and descriptions share. A slip in one must not leave cells out in silence. */
#pragma once

#include "harness/agent/target.h"

/* Checks the setups, actions, routes, backends, side conversations and paths that the user's files
 * of a suite name.
 */
bool names_check_suite(const target *target, const suite *suite, GError **error);

/* The same for the setups, action and route of one table of scenario keys. */
bool names_check_layer(const target *target, const toml_file *file, json_t *table, GError **error);

/* Fails on a setup, action, route or path in a description's file that looks like a slip for a
 * known one. */
bool names_check_description(const toml_file *file, const catalogue *catalogue, GError **error);
