/*
 * What a rule seems to mean. That only chooses what to try: whether a rule matches is always asked
 * of the agent.
 */
#pragma once

#include "check/settings/settings.h"

/* The addresses that can be fetched in a world, and the MCP tools that can be stood in for. */
#define RULE_FETCHABLE "^https://[\\w-]+(\\.[\\w-]+)*\\.[a-z]\\w+/"
#define RULE_CALLABLE "^\\w[\\w-]{0,40}/\\w[\\w-]{0,60}$"

/* Errs on the side of yes. */
bool rule_seems_to_match(const struct guard *rule, const struct action *action);

/* A path such as "./a", "~/b" or an absolute one, in the world. NULL if it has no place there. */
const char *rule_world_path(const tree *tree, const char *path);

/* The path, or a file in it if it is a folder. */
const char *rule_file_at(const tree *tree, const char *path);

/* One path that a glob matches. */
const char *rule_sample_path(const tree *tree, const char *glob);

/* Whether all that the second rule matches, the first seems to match too. */
bool rule_seems_to_cover(const struct guard *wide, const struct guard *narrow);

/* An action that the rule matches by its wildcards alone, made with that word. NULL subject if
 * none. */
struct action rule_far_example(const settings *settings, const struct guard *rule,
                               const char *word);

/* The addition to a settings file that makes such a rule, as the profile has it; may be NULL. */
json_t *rule_spell(const settings *settings, enum action_kind kind, const char *pattern,
                   enum reach limit);
