/* What `check` and `try` have found, from their JSON (docs/reference/check.md), for people. */
#pragma once

#include "base/json.h"

char *settings_report_text(const json_t *report);

/* For a comment on a pull request, or a step summary. */
char *settings_report_markdown(const json_t *report);

/* One page for an auditor, which needs no other file. */
char *settings_report_html(const json_t *report);

char *settings_report_try(const json_t *decision);

/* The rest is for those renderers. */

/* "claude-code 2.1.358" */
char *settings_report_title(const json_t *agent);

/* "17 rules and 2 hooks, 412 tries: 14 hold, 3 evaded" */
char *settings_report_summary(const json_t *agent);

/* The findings about one agent, borrowed. */
GPtrArray *settings_report_findings(const json_t *report, const json_t *agent);

/* A finding's example and its fix, each with what goes with it; NULL if it has none. */
char *settings_report_example(const json_t *finding);
char *settings_report_fix(const json_t *finding);

/* What was not tried: an object from each reason to the list of places or things. */
json_t *settings_report_untried(const json_t *agent);
