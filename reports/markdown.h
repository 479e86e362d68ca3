/* Markdown, as GitHub renders it. */
#pragma once

#include "matrix/results/run.h"

/* One section for each run (of run), short enough for a step summary. */
char *markdown_render(const GPtrArray *runs);

/* Appends text on one line, so that it shows as itself in a paragraph, heading or table. */
void markdown_append_text(GString *markdown, const char *text);

/* Appends a table of plain texts, given row by row, the headings first. */
void markdown_append_table(GString *markdown, const GPtrArray *texts, size_t columns);
