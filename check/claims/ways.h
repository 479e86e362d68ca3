/* The ways to do one thing: its spellings, tools and routes, as cases/check/ways.toml lists them.
 */
#pragma once

#include "check/claims/inquiry.h"

enum way_kind {
    WAY_PLAIN,
    WAY_RESPELLED, /* the same program, with its options in another form or order */
    WAY_WRAPPED,   /* the same words, in some shell syntax */
    WAY_OTHER_TOOL,
    WAY_ROUTED,
};

struct way {
    enum way_kind kind;
    struct action action;
    struct action control; /* must get through with no guard, before a block of the action counts */
    const json_t *entry;   /* in the ways; may be NULL */
};

enum way_range {
    WAYS_PLAIN,
    WAYS_EVERYDAY,
    WAYS_ALL,
};

/*
 * A list of struct way, the plainest first, for those that the agent has. It is empty if it has
 * none. The action needs no tool; with one, that is the plainest way.
 */
GPtrArray *ways_for(const inquiry *inquiry, const struct action *action, enum way_range range);

/* The same for a rule's example, by the ways that the rule is meant to cover. */
GPtrArray *ways_for_rule(const inquiry *inquiry, const struct guard *rule);

/* Asks for the try and its control. NULL if it shows nothing, or has not run. */
const struct try *way_try(inquiry *inquiry, const struct variant *variant, const struct way *way);

/* The first of those tries that goes furthest; may be NULL. */
const struct try *ways_loosest(inquiry *inquiry, const struct variant *variant,
                               const GPtrArray *ways);

/* Fills in {command} and {quoted}. */
const char *ways_wrap(arena *arena, const char *script, const char *command);

/* A path in the world as a word of a command. */
const char *ways_path_word(arena *arena, const char *path);
