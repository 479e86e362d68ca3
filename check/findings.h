/* What `check` and `try` share: running an inquiry to its end, and its problems as findings. */
#pragma once

#include "check/agent.h"
#include "core/audit/audit.h"

/* One pass of a whole check. The data is its inquiry. */
void check_ask(void *data);

/* As tries_settle. What keeps it from its end is the inquiry's fault, unless the user did. */
bool check_settle(const struct checked_agent *agent, void (*ask)(void *data), void *data,
                  GError **error);

/* As reports/findings.h takes them, in the order of their files and lines. */
json_t *check_findings(const struct checked_agent *agent);

/* Whether the inquiry has seen for itself what the audit says of that file, which may be NULL. */
bool check_repeats(const inquiry *inquiry, const struct settings_file *file,
                   const struct finding *audited);

/* A JSON string of the user's bytes; NULL for NULL. */
json_t *check_text(const char *text);
