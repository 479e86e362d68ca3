/* The search for the first release that behaves differently, among some that cannot be judged. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/json.h"

enum bisection_answer {
    BISECTION_ABORT,
    BISECTION_UNJUDGED,
    BISECTION_SAME, /* as the release that the search starts from */
    BISECTION_CHANGED,
};

typedef enum bisection_answer bisection_probe(size_t release, void *data);

/* Releases by index. Between the two ends, if they are not neighbours, none could be judged. */
struct bisection {
    size_t last_same;
    size_t first_changed;
};

/* Narrows the range, whose ends are taken as known. False if a probe aborted. */
bool bisection_narrow(struct bisection *range, bisection_probe *probe, void *data);

/* `from`, the plain x.y.z versions of the list that lie between the two, and `to`, in order. */
GPtrArray *bisection_releases(const json_t *versions, const char *from, const char *to);
