/* An audit's findings down to a severity, as text, JSON or SARIF 2.1.0. None holds a secret. */
#pragma once

#include "core/audit/audit.h"
#include "reports/findings.h"

char *audit_render_text(const audit *audit, enum severity lowest);
char *audit_render_json(const audit *audit, enum severity lowest);
char *audit_render_sarif(const audit *audit, enum severity lowest);

/* All of them, as reports/findings.h takes them. */
json_t *audit_findings(const audit *audit);

void audit_add_sarif_rules(sarif *sarif, const struct hazard_description *kinds, size_t count);
