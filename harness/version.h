/* Version numbers: their order, and asking a program for its own. */
#pragma once

#include "base/json.h"
#include "harness/world/world.h"

/* Orders versions number by number. One with a suffix such as "-beta" comes before the plain one.
 */
int version_compare(const char *left, const char *right);

/* Whether it is numbers with dots between, such as 1.2 or 1.2.3. */
bool version_is_plain(const char *text);

/*
 * For a world's body: starts the program with the description's `version` arguments and that PATH,
 * and reads the answer by its `version_match`. NULL if it has no such arguments, or gives no
 * answer.
 */
char *version_ask_here(const struct world *world, const json_t *description, const char *program,
                       const char *path);

/* The same from outside, in a world made for the question. */
char *version_ask(const struct world_spec *spec, const json_t *description, const char *program,
                  const char *path);
