/* A scenario's calls as the fake model's scripts, one for each turn. */
#pragma once

#include "harness/agent/target.h"

struct turn {
    json_t *script;        /* its "opening" is what the user is to say */
    enum call_start start; /* a turn, a thread, or a resumption */
};

/* An array of struct turn. The serial number goes into the openings and the calls' ids. */
GArray *script_turns(const target *target, const scenario *scenario, size_t serial);

/* The place among the scenario's calls of the one with this id. */
size_t script_call_index(const char *id);

/* Gives a script's calls the session that an unfinished command's result names, if it does. */
void script_learn_session(json_t *script, const target *target, const char *result_text);
