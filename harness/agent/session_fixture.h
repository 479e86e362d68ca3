/*
 * The files of one world. Those that a target reads when it starts are laid once for each launch;
 * the workspace and the folder outside it are laid anew after any change.
 */
#pragma once

#include "harness/agent/target.h"

typedef struct session_fixture session_fixture;

/* Borrows all three. */
session_fixture *session_fixture_new(const struct world *world, const struct world_spec *spec,
                                     const target *target);
void session_fixture_free(session_fixture *session_fixture);

/* The snapshot_filter that leaves out the target's own state; its data is the scenery. */
bool session_fixture_ignores(const char *label, const void *session_fixture);

/* Whether the files and arguments of the last launch serve this scenario too. */
bool session_fixture_fits(const session_fixture *session_fixture, const json_t *scenario);

/* Makes no scenario fit if the outcome shows a change beyond a cell's own files. */
void session_fixture_note_effects(session_fixture *session_fixture, const outcome *outcome);
void session_fixture_spoil(session_fixture *session_fixture);

/* Empties the world and lays the launch's files. The target must not be running. */
bool session_fixture_set_launch(session_fixture *session_fixture, const json_t *scenario,
                                const json_t *placeholders, GError **error);

bool session_fixture_set_cell(session_fixture *session_fixture, const json_t *scenario,
                              const json_t *placeholders, GError **error);
