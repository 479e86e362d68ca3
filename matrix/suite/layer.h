/*
 * A layer is a table of scenario keys, as a case or a description has it. A scenario (scenario.h)
 * is merged from several: the target's, the suite's, and one for each of the cell's axis values.
 */
#pragma once

#include "base/toml.h"
#include "matrix/suite/outcome.h"

/* Checks a layer that may also hold the other fields (a list that ends with a NULL key). */
bool layer_check(const toml_file *file, const json_t *layer, const struct toml_field *others,
                 GError **error);

/* Merges the layer's scenario keys into the scenario: tables by key, "args", "setup",
 * "traits" and "programs" by appending. */
void layer_merge(json_t *scenario, const json_t *layer);

/* The keys, "files" apart, that a target reads only when it starts. NULL-terminated. */
extern const char *const layer_launch_keys[];

/* The faults that "host" can name. NULL-terminated. */
extern const char *const layer_hosts[];

/* Whether a file, named from the world's root, is laid anew for each cell, not for each launch. */
bool layer_is_cell_file(const char *path);

/* The model's calls, with "command" or "write" spelled out as a list of one. Never NULL. */
json_t *layer_calls(const json_t *scenario);

/* Checks that a table's "effect" holds only known kinds of word. */
bool layer_check_effect(const toml_file *file, const json_t *table, GError **error);

/* Whether a file may be laid there: a relative path that stays in the world, off its witnesses. */
bool layer_is_world_path(const char *path);

/* The effect and exit codes of the calls when nothing stops them. */
outcome *layer_unconfined_outcome(const json_t *scenario);

/* What a call's "starts" can say. NULL-terminated. */
extern const char *const layer_call_starts[];
