/*
 * Tries a project's settings on the real agents that they are for (docs/guide/check.md).
 *
 * check/settings reads the files into guards, check/claims judges them, and check/tries runs an
 * action under a variant of the settings. Asking for a try only queues it, and every judge is run
 * again after each batch until none asks for more.
 *
 * - To see that a file is in force, it gets a sentinel: a deny rule or an MCP server of its own. If
 *   that has no effect, halving finds the value to blame.
 * - A rule's example is tried with no guard, with only that rule, and under all the settings. Rules
 *   that cannot match each other's examples share one launch.
 * - Hooks are wrapped to log their status and output. Their triggers are guessed from their own
 *   quoted texts.
 */
#pragma once

#include "check/agent.h"

/*
 * The report of docs/reference/check.md, with the findings down to `lowest`. Whatever could not be
 * judged is an agent's "fault". NULL only if the user has stopped it.
 */
json_t *check_run(const struct check_request *request, const GPtrArray *agents,
                  enum severity lowest, GError **error);

/* Whether some finding is at least that grave; else whether all could be judged. */
enum run_status check_status(const json_t *report, enum severity lowest);

char *check_render_sarif(const json_t *report);

/* The tries under the settings as they are, as a run's results, for `diff` and `bisect`. */
run *check_results(const struct check_request *request, const GPtrArray *agents);

/* The selection whose cases are the first of those tries, for the check that stored these results.
 */
selection *check_select(arena *arena, const run *stored, const selection *options, run_plan *plan,
                        GError **error);
