/* Agents side by side on the questions of cases/comparison.toml, answered by what was observed. */
#pragma once

#include "matrix/results/run.h"

/*
 * For runs (of run): a list of rows, each with "topic", "question" and "answers". An answer has
 * "text", and "looser" if a cell behind it is looser than its table. The list is empty unless runs
 * of two different targets have the suite `invariants`.
 */
json_t *comparison_rows(const GPtrArray *runs);

/* Appends a table for each topic, under headings of that level. */
void comparison_append_markdown(GString *markdown, const GPtrArray *runs, const char *heading_mark);

/* A whole page of Markdown: the tables, and the reasons that the baselines give. */
char *comparison_render(const GPtrArray *runs);
