/* What a cell needs of the host and of the target, without which it is unsupported. */
#pragma once

#include "harness/agent/session.h"

/* Why the scenario cannot be played in this world, or NULL. To be called in the world. */
char *needs_find_lack(const json_t *scenario, const struct subject *subject);
