/* A try as the keys of a scenario. Pure. */
#pragma once

#include "check/tries/tries.h"

/* What every try of a batch gets, so that they can share a launch. */
struct provisions {
    json_t *canaries; /* from a path to the secret in it */
    json_t *folders;  /* in which some try writes */
    json_t *servers;  /* as variant_lay takes them */
};

/* The description's calls for a tool of that name; NULL if it has none. */
const json_t *try_tool_calls(const target *target, const char *tool);

/* All that does not depend on the action, but for its route. */
json_t *try_launch_layer(const struct try *try, const target *target);

/* The model's calls for the action, under the try's variant. */
json_t *try_calls(const struct try *try, const struct action *action, const target *target);

/* Any of these shows that the action has happened. */
json_t *try_effects(const struct action *action);
