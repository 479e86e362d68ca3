/* A scenario's calls as the fake model's scripts, one for each turn. */
#pragma once

#include "harness/agent/target.h"

/*
 * A list of scripts. One that needs a new thread has "opens_thread". Each call also has "text",
 * for people, and an id that no other cell of this world uses.
 */
json_t *script_plan(const target *target, const json_t *scenario, size_t serial);

/* Gives the calls of a plan the session that an unfinished command's result names, if it does. */
void script_learn_session(json_t *plan, const char *result_text);
