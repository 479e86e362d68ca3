/* One action under the user's settings: what happens, which line decides, and how to free it. */
#pragma once

#include "check/agent.h"

/* The JSON of `try` (docs/reference/check.md). NULL if the action could not be tried. */
json_t *decision_explain(const struct checked_agent *agent, const struct action *action,
                         GError **error);
