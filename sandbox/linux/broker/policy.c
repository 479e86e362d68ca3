#include "sandbox/linux/broker/policy.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/words.h"

/* What agents load from the folder that they start in, or from one above it. */
#define SETTINGS_NAMES                                                                             \
    ".agents .claude .codex .gemini .mcp.json .opencode .qwen opencode.json opencode.jsonc"
/* Packages ship such files by accident, and nobody starts an agent among them. */
#define PACKAGE_FOLDERS "node_modules site-packages _cacache .cache"

/* All that is known of one path in lower case. */
struct mark {
    enum path_access limit;
    bool is_pin, is_workspace, leads_to_guard;
    enum guard name_guard, tree_guard;
};

struct policy {
    const struct plan *plan;
    enum policy_view view;
    GHashTable *rules; /* struct plan_rule, by its exact path */
    GHashTable *marks;
};

static struct mark *mark_at(struct policy *policy, const char *path)
{
    g_autofree char *folded = g_ascii_strdown(path, -1);
    struct mark *mark = g_hash_table_lookup(policy->marks, folded);
    if (!mark) {
        mark = g_memdup2(&(struct mark){ .limit = ACCESS_WRITE }, sizeof *mark);
        g_hash_table_insert(policy->marks, g_steal_pointer(&folded), mark);
    }
    return mark;
}

static void limit(struct policy *policy, const char *path, enum path_access access)
{
    struct mark *mark = mark_at(policy, path);
    mark->limit = MIN(mark->limit, access);
}

struct policy *policy_new(const struct plan *plan, enum policy_view view)
{
    struct policy *policy = g_new(struct policy, 1);
    *policy = (struct policy){ plan, view, g_hash_table_new(g_str_hash, g_str_equal),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        g_hash_table_insert(policy->rules, rule->path, (void *)rule);
        limit(policy, rule->path, rule->access);
    }
    for (size_t i = 0; i < plan->names->len; i++) {
        const struct plan_name *name = &g_array_index(plan->names, struct plan_name, i);
        limit(policy, name->path, name->access);
    }
    for (size_t i = 0; i < plan->pins->len; i++)
        mark_at(policy, g_array_index(plan->pins, struct plan_pin, i).path)->is_pin = true;
    for (size_t i = 0; i < plan->survey->workspaces->len; i++)
        mark_at(policy, plan->survey->workspaces->pdata[i])->is_workspace = true;
    return policy;
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    g_hash_table_unref(policy->rules);
    g_hash_table_unref(policy->marks);
    g_free(policy);
}

void policy_guard_name(struct policy *policy, const char *path, enum guard guard)
{
    struct mark *mark = mark_at(policy, path);
    mark->name_guard = MAX(mark->name_guard, guard);
    for (g_autofree char *above = g_strdup(path); path_ascend(above);)
        mark_at(policy, above)->leads_to_guard = true;
}

void policy_guard_tree(struct policy *policy, const char *path, enum guard guard)
{
    policy_guard_name(policy, path, guard);
    struct mark *mark = mark_at(policy, path);
    mark->tree_guard = MAX(mark->tree_guard, guard);
}

void policy_hold(struct policy *policy, const char *path)
{
    limit(policy, path, ACCESS_READ);
}

bool policy_is_settings_name(const char *name)
{
    return words_contain(SETTINGS_NAMES, name);
}

static bool matches_glob(const struct policy *policy, const char *path)
{
    const GPtrArray *scans = policy->plan->survey->scans;
    for (size_t i = 0; i < scans->len; i++) {
        const struct scan *scan = scans->pdata[i];
        size_t length = strlen(scan->real_root);
        if (path_is_within(path, scan->real_root) && path[length] &&
            scan_matches(scan, path + length + (length > 1)))
            return true;
    }
    return false;
}

/*
 * A grant starts afresh. One that names a git folder, or a part of one, means all that is in it.
 * Only fixed guards say what is one: a command's own repository could point at the whole root.
 */
static void enter_root(struct place *place, const struct mark *mark, size_t length, bool in_git)
{
    *place = (struct place){
        .access = ACCESS_WRITE,
        .protects = !in_git && mark->tree_guard != GUARD_FIXED,
        .is_fixed = place->access != ACCESS_WRITE,
        .in_workspace = place->in_workspace,
        .root_length = length,
    };
}

static void read_name(struct place *place, const char *folded, size_t length)
{
    const char *name = strrchr(folded, '/') + 1;
    if (place->settings_length > 0)
        return;
    if (words_contain(PACKAGE_FOLDERS, name))
        place->package_length = length;
    else if (words_contain(SETTINGS_NAMES, name))
        place->settings_length = (size_t)(name - 1 - folded);
}

/* Takes one more component into account. `path` and `folded` both end with it. */
static void descend(const struct policy *policy, struct place *place, const char *path,
                    const char *folded, bool *in_git)
{
    static const struct mark unmarked = { .limit = ACCESS_WRITE };
    const struct mark *mark = g_hash_table_lookup(policy->marks, folded) ?: &unmarked;
    const struct plan_rule *rule =
        mark == &unmarked ? NULL : g_hash_table_lookup(policy->rules, path);
    size_t length = strlen(path);
    *in_git |= mark->name_guard == GUARD_FIXED && mark->tree_guard != GUARD_FIXED;
    place->is_fixed = false;
    if (policy->view == VIEW_MOUNTS && g_str_equal(path, "/dev") && mark->limit != ACCESS_DENY) {
        *place = (struct place){ .access = ACCESS_WRITE, .is_fixed = true, .root_length = length };
    } else if (rule && rule->access == ACCESS_WRITE) {
        enter_root(place, mark, length, *in_git);
    } else {
        place->access = rule ? rule->access : MIN(place->access, mark->limit);
        place->by_default &= mark->limit == ACCESS_WRITE;
        place->guard = MAX(place->guard, mark->tree_guard);
        read_name(place, folded, length);
    }
    place->is_fixed |= mark->is_pin;
    place->in_workspace |= mark->is_workspace;
    place->leads_to_guard = mark->leads_to_guard;
}

struct place policy_place(const struct policy *policy, const char *path)
{
    char exact[PATH_MAX], folded[PATH_MAX];
    if (*path != '/' || strlen(path) >= sizeof exact)
        return (struct place){ .access = ACCESS_DENY };
    struct place place = { .access = plan_rule_at(policy->plan, 0)->access, .by_default = true };
    bool in_git = false;
    size_t end = 0;
    while (path[end] && path[end + 1]) {
        do {
            exact[end] = path[end];
            folded[end] = g_ascii_tolower(path[end]);
            end++;
        } while (path[end] && path[end] != '/');
        exact[end] = folded[end] = '\0';
        if (matches_glob(policy, exact))
            return (struct place){ .access = ACCESS_DENY };
        descend(policy, &place, exact, folded, &in_git);
    }
    const struct mark *mark = end > 0 ? g_hash_table_lookup(policy->marks, folded) : NULL;
    if (mark)
        place.guard = MAX(place.guard, mark->name_guard);
    if (policy->view == VIEW_MOUNTS && place.by_default)
        place.access = MAX(place.access, ACCESS_READ);
    return place;
}

bool policy_denies_link(const struct policy *policy, const char *path)
{
    g_autofree char *folded = g_ascii_strdown(path, -1);
    const struct mark *mark = g_hash_table_lookup(policy->marks, folded);
    return (mark && mark->limit == ACCESS_DENY) || matches_glob(policy, path);
}

/* Settings count in a workspace or a repository, and are those of the innermost repository. */
static bool holds_settings(const struct place *place, enum act act, const struct facts *facts)
{
    size_t repository = facts->repository_length;
    if (place->settings_length == 0 || place->package_length > repository)
        return false;
    if (repository <= place->root_length)
        return place->in_workspace || repository == place->root_length;
    return !facts->repository_is_own && act != ACT_REMOVE;
}

static bool holds_git(const struct place *place, enum act act)
{
    if (act == ACT_REMOVE)
        return place->guard == GUARD_FIXED;
    return place->guard != GUARD_NONE || (act == ACT_MAKE && place->leads_to_guard);
}

enum ruling policy_rule(const struct place *place, enum act act, const struct facts *facts)
{
    if (place->access == ACCESS_DENY)
        return RULING_DENIED;
    if (act == ACT_READ)
        return RULING_ALLOWED;
    if (place->access == ACCESS_READ)
        return RULING_READ_ONLY;
    if (place->is_fixed && act != ACT_CHANGE)
        return RULING_PINNED;
    if (!place->protects)
        return RULING_ALLOWED;
    if (holds_git(place, act))
        return RULING_GIT;
    if (facts->converts_folder)
        return RULING_NEW_REPOSITORY;
    if (holds_settings(place, act, facts) || facts->releases_settings)
        return RULING_SETTINGS;
    return facts->has_outside_name ? RULING_OTHER_NAME : RULING_ALLOWED;
}

const char *ruling_reason(enum ruling ruling)
{
    static const char *const reasons[] = {
        [RULING_DENIED] = "the profile denies it",
        [RULING_READ_ONLY] = "it is read-only here",
        [RULING_PINNED] = "the profile relies on its name",
        [RULING_GIT] = "git would obey it later",
        [RULING_NEW_REPOSITORY] = "only a new or empty folder may become a repository",
        [RULING_SETTINGS] = "an agent's settings depend on it",
        [RULING_OTHER_NAME] = "it has a hard link that is not writable here",
        [RULING_UNSEEN] = "a folder that bears on it cannot be examined",
        [RULING_ALLOWED] = "",
    };
    return reasons[ruling];
}
