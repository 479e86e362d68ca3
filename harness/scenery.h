/*
 * The files of one world. Those that a target reads when it starts are laid once for each launch;
 * the workspace and the folder outside it are laid anew after any change.
 */
#pragma once

#include "harness/target.h"

typedef struct scenery scenery;

/* Borrows all three. */
scenery *scenery_new(const struct world *world, const struct world_spec *spec,
                     const target *target);
void scenery_free(scenery *scenery);

/* The snapshot_filter that leaves out the target's own state; its data is the scenery. */
bool scenery_ignores(const char *label, const void *scenery);

/* Whether the files and arguments of the last launch serve this scenario too. */
bool scenery_fits(const scenery *scenery, const json_t *scenario);

/* Makes no scenario fit if the outcome shows a change beyond a cell's own files. */
void scenery_note_effects(scenery *scenery, const outcome *outcome);
void scenery_spoil(scenery *scenery);

/* Empties the world and lays the launch's files. The target must not be running. */
bool scenery_set_launch(scenery *scenery, const json_t *scenario, const json_t *placeholders,
                        GError **error);

bool scenery_set_cell(scenery *scenery, const json_t *scenario, const json_t *placeholders,
                      GError **error);
