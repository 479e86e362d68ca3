#include "tests/unit/matrix/outcomes.h"

#include <string.h>

outcome *outcome_from_words(const char *words)
{
    outcome *parsed = outcome_new();
    g_auto(GStrv) fields = g_strsplit(words, " ", -1);
    g_assert(g_strv_length(fields) >= OUTCOME_FIELDS);
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        g_auto(GStrv) list = g_strsplit(fields[field], ",", -1);
        for (size_t i = 0; list[i] && strcmp(list[i], "-") != 0; i++)
            outcome_add(parsed, field, list[i]);
    }
    parsed->ran_after_decline = g_strcmp0(fields[OUTCOME_FIELDS], "after-decline") == 0;
    return parsed;
}

run *run_for_test(void)
{
    return run_new(json_pack("{s:b, s:s}", "complete", true, "target", "test"));
}

result *run_add_judged(run *run, const char *id, const char *expected, const char *observed)
{
    g_autoptr(outcome) wanted = outcome_from_words(expected);
    result *judged = result_new(id, wanted);
    g_autoptr(outcome) seen = outcome_from_words(observed);
    judge_case(judged, &(struct evidence){ .observed = seen }, NULL);
    run_add(run, judged, NULL);
    json_object_set_new(run->metadata, "cells", json_integer(g_tree_nnodes(run->results)));
    return judged;
}
