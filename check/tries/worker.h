/* The side of a try that lives in a world. */
#pragma once

#include "check/tries/tries.h"

/* Its cases are struct try. */
extern const struct case_kind try_kind;

/* Whether the try can share a turn with its neighbours under the same variant. */
bool worker_joins_turn(const struct try *try);
