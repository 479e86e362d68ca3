/* What the watched hooks of a variant have left in a world. */
#pragma once

#include "base/json.h"

/* Adds an event for each hook's last run to the timeline, and empties the log. */
void hook_log_take(const char *world_root, json_t *timeline);
