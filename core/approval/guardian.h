/*
 * Guardian: a second model call that reviews an action in the user's place, and fails closed.
 *
 * It answers with `approvals_reviewer = "auto_review"` and the policy `on-request` or granular.
 * After a grant with `strictAutoReview` it reviews every action of that turn, whatever the policy.
 *
 *   Case                                                     Outcome
 *   ------------------------------------------------------   --------------------------------------
 *   The reply is one JSON verdict, perhaps in a code fence   Its outcome decides
 *   Any other reply; no connection; HTTP 408, 429 or 5xx     Three attempts within 90 s, then a
 *                                                            refusal. The user is not asked
 *   The action is over 512 KiB                               The user is asked; under a required or
 *                                                            strict review it is refused
 *   3 denials in a row, or 10 in a turn's last 50 reviews    The turn is interrupted
 */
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
