/* Stands in for a target that guards nothing: a plain bash for each of a scenario's scripts. */
#pragma once

#include "harness/agent/scripted_model.h"

/* Whether the scenario has a stand-in, or calls nothing but the shell. */
bool bare_shell_can_run(const scenario *scenario);

/* Reports each exit code to the conversation's observation, and has the model hear the output. */
bool bare_shell_run(const struct conversation *conversation, scripted_model *model,
                    const char *const *environment, GError **error);
