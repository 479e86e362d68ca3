/* What a backend has to enforce, in real paths. Planning is pure, and the same for all backends. */
#pragma once

#include "sandbox/survey.h"

/* A place where the access changes. */
struct plan_rule {
    char *path;
    enum file_kind kind;
    enum path_access access;
    enum path_access outer; /* the access to its folder */
    enum rule_origin origin;
};

/* A folder or symlink in a writable place that must not move, because a restriction lies beyond. */
struct plan_pin {
    char *path;
    bool is_symlink;
};

/* A restriction that holds for whatever comes to have this name while the command runs. */
struct plan_name {
    char *path;
    enum path_access access;
};

/* The first three lists are sorted so that a folder is followed at once by all that it holds. */
struct plan {
    enum network_policy network;
    GArray *rules;         /* of struct plan_rule; the first is for "/" */
    GArray *pins;          /* of struct plan_pin */
    GArray *links;         /* of struct waypoint: symlinks in denied places that lead to a grant */
    GArray *names;         /* of struct plan_name */
    struct survey *survey; /* has the deny globs themselves */
};

/* Takes the survey over. Fails if a grant depends on a symlink that a command could have made. */
struct plan *plan_new(struct survey *survey, enum network_policy network, GError **error);
void plan_free(struct plan *plan);
typedef struct plan sandbox_plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sandbox_plan, plan_free)

static inline const struct plan_rule *plan_rule_at(const struct plan *plan, size_t index)
{
    return &g_array_index(plan->rules, struct plan_rule, index);
}

/* The rule that decides a real path. */
const struct plan_rule *plan_rule_for(const struct plan *plan, const char *path);

/* Whether the rule at index has other rules inside it. */
bool plan_rule_has_inner(const struct plan *plan, size_t index);

/* Appends one line for each rule, pin, link and glob, and one for the network. */
void plan_describe(const struct plan *plan, GString *text);
