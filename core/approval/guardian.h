/* Guardian: a second model call that reviews an action in the user's place, and fails closed. */
#pragma once

#include "core/approval/question.h"

#define GUARDIAN_FAILED "Automatic approval review failed: "

/* Whether ordinary questions go to Guardian, not to the user. */
bool guardian_is_routed(const config *config);

/* False if the action is too large. It is never shortened, since the rest could hold anything. */
bool guardian_can_read(const struct question *question);

/* ANSWER_CANCELLED once the turn has had too many denials. */
answer guardian_review(struct approval_context *context, struct task *task,
                       const struct question *question);

/*
 * The reply as an object with outcome, risk_level, user_authorization and rationale, defaults
 * filled in. NULL unless the whole reply, but for a code fence around it, is one verdict. Pure.
 */
json_t *guardian_parse_verdict(const char *reply);

/* Records a review in the turn's denials, and tells whether there are now too many. Pure. */
bool guardian_breaker_trips(guint64 *denials, bool denied);
