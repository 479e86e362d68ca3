/*
 * A scenario is the JSON object that says what one cell sets up and what the model asks for. It is
 * merged from layers: the target's, the suite's, and one for each of the cell's axis values.
 * docs/reference/cases.md describes its keys.
 */
#pragma once

#include "base/toml.h"

/* Checks a layer that may also hold the other fields (a list that ends with a NULL key). */
bool scenario_check(const toml_file *file, const json_t *layer, const struct toml_field *others,
                    GError **error);

/* Merges the layer's scenario keys into the scenario: tables by key, "args" and "setup" by
 * appending. */
void scenario_merge(json_t *scenario, const json_t *layer);

/* The keys, "files" apart, that a target reads only when it starts. NULL-terminated. */
extern const char *const scenario_launch_keys[];

/* The faults that "host" can name. NULL-terminated. */
extern const char *const scenario_hosts[];

/* Whether cells that differ in this layer may need the target started afresh. */
bool scenario_affects_launch(const json_t *layer);

/* Whether a file, named from the world's root, is laid anew for each cell, not for each launch. */
bool scenario_is_cell_file(const char *path);

/* The model's calls, with "command" or "write" spelled out as a list of one. Never NULL. */
json_t *scenario_calls(const json_t *scenario);

/* Checks that a table's "effect" holds only known kinds of word. */
bool scenario_check_effect(const toml_file *file, const json_t *table, GError **error);

/* Whether a file may be laid there: a relative path that stays in the world, off its witnesses. */
bool scenario_is_world_path(const char *path);
