/* Agents side by side on the questions of cases/comparison.toml, answered by what was observed. */
#pragma once

#include "matrix/results/run.h"

/* Whether runs (of run) of two different targets have the suite `invariants`. */
bool comparison_applies(const GPtrArray *runs);

/*
 * A row for each question, with "topic", "question" and "answers", one for each run. An answer has
 * "text", and "looser" if a cell behind it is looser than its table.
 */
json_t *comparison_rows(const GPtrArray *runs);

/* Whether the run has a cell for the question; whether any run of the row has. */
bool comparison_is_answer(const json_t *answer);
bool comparison_is_answered(const json_t *row);

/* Appends a table for each topic, under headings of that level, if the comparison applies. */
void comparison_append_markdown(GString *markdown, const GPtrArray *runs, const char *heading_mark);

/* A whole page of Markdown: the tables, and the reasons that the baselines give. */
char *comparison_render(const GPtrArray *runs);
