/* Who answers a question: hooks, then Guardian if it is routed there, else the cache, then the
 * user. */
#pragma once

#include "core/approval/question.h"

/* Several tasks may ask at once. */
answer approval_ask(struct approval_context *context, struct task *task,
                    const struct question *question);
