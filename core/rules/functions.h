/* prefix_rule, host_executable and network_rule, as a rules file calls them. */
#pragma once

#include "core/rules/ruleset.h"
#include "core/rules/starlark/starlark.h"

/* A rule's match or not_match example. It is checked once the whole file has run. */
struct rule_example {
    const struct prefix_rule *rule;
    GStrv argv;
    bool must_match;
};

struct rule_functions;

/* The functions add to rules; origin names the file. */
struct rule_functions *rule_functions_new(struct ruleset *rules, const struct rule_origin *origin);
void rule_functions_free(struct rule_functions *functions);
typedef struct rule_functions rule_functions;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rule_functions, rule_functions_free)

struct starlark_host rule_functions_host(struct rule_functions *functions);

/* Of struct rule_example. */
const GArray *rule_functions_examples(const struct rule_functions *functions);
