/* A scenario that is written for any agent, put into one target's terms. */
#pragma once

#include "harness/agent/target.h"

/* Why the description cannot provide what the scenario names, or NULL. */
char *adaptation_find_lack(const target *target, const json_t *written);

/* Merges in the layers that "setup", "action", "route" and "backend" name, makes "write" into
 * calls, and fills in "names". */
scenario *adaptation_apply(const target *target, const json_t *written);
