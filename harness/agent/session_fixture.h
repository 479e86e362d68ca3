/*
 * The files of one world. Those that a target reads when it starts are laid once for each launch;
 * the workspace and the folder outside it are laid anew after any change.
 */
#pragma once

#include "harness/agent/target.h"

typedef struct session_fixture session_fixture;

/* Borrows both. */
session_fixture *session_fixture_new(const struct world *world, const target *target);
void session_fixture_free(session_fixture *fixture);

/* Scenarios with one key have the same files and arguments at their launch. */
char *session_fixture_launch_key(const target *target, const scenario *scenario);

/* Whether the files and arguments of the last launch serve this scenario too. */
bool session_fixture_fits(const session_fixture *fixture, const scenario *scenario);

/* Makes no scenario fit if the outcome shows a change beyond a cell's own files. */
void session_fixture_note_effects(session_fixture *fixture, const outcome *outcome);
void session_fixture_spoil(session_fixture *fixture);

/* Empties the world and lays the launch's files. The target must not be running. */
bool session_fixture_set_launch(session_fixture *fixture, const scenario *scenario,
                                const json_t *placeholders, GError **error);

bool session_fixture_set_cell(session_fixture *fixture, const scenario *scenario,
                              const json_t *placeholders, GError **error);

/* All that those two lay, as fixture_lay takes it. */
json_t *session_fixture_files(const session_fixture *fixture, const scenario *scenario,
                              const json_t *placeholders);

/* A scenario's folder system/PATH is also seen as /PATH, which this returns. NULL for other files.
 */
const char *session_fixture_mount_point(const char *path, const json_t *content);
