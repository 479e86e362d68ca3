/*
 * Findings about a user's settings, as `check` and `audit` have them: objects with "id",
 * "severity", "file", "message", and perhaps "line", "example" and "fix". Their texts hold no
 * secret.
 */
#pragma once

#include "base/json.h"

/* "FILE:LINE", or the file alone. */
char *finding_place(const json_t *finding);

/* "FILE:LINE: SEVERITY: MESSAGE [ID]" and a newline. */
void finding_append_heading(GString *text, const json_t *finding);

/* A line with that label, unless the content is NULL. */
void finding_append_line(GString *text, const char *label, const char *content);

/* "1 rule", "2 rules". */
void findings_append_count(GString *text, size_t count, const char *noun);

/* SARIF 2.1.0, with all that GitHub's code scanning requires. */
typedef struct sarif sarif;
sarif *sarif_new(void);

/* A kind of finding. Each must be added before a finding has its id. */
void sarif_add_rule(sarif *sarif, const char *id, const char *severity, const char *summary,
                    const char *help);

/* `outcome` is what the example does, in words; it may be NULL. */
void sarif_add_result(sarif *sarif, const json_t *finding, const char *outcome);

/* Frees it. */
char *sarif_finish(sarif *sarif);

/* Takes the item. Findings are written one by one: a tree of them all would double the time. */
void findings_append_item(GString *items, json_t *item);

/* Takes both. The document's last array is empty, and the items go there. */
char *findings_document(json_t *document, GString *items);
