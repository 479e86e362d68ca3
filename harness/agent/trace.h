/* What --trace keeps of one run of a scenario. */
#pragma once

#include "harness/agent/script.h"

struct trace {
    const char *heading; /* for people: what was expected, and why */
    const struct conversation *conversation;
    const GArray *turns; /* of struct turn */
    const GString *journal;
    const json_t *files; /* those that the run began with */
    const json_t *placeholders;
};

/* From relative path to content, as fixture_lay takes them. There is no link among them. */
json_t *trace_files(const struct trace *trace);

/* Adds the folder "reproduce", which shows the same with the agent and fake-model alone. */
void trace_add_reproduction(const struct trace *trace, json_t *files);
