#include "sandbox/plan.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

/* The rules while the plan is being made: for each real path, the surveyed path that decides. */
static GHashTable *drafts_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static void put(GHashTable *drafts, const struct surveyed_path *surveyed)
{
    g_hash_table_insert(drafts, surveyed->path, (void *)surveyed);
}

static enum path_access access_at(GHashTable *drafts, const char *path)
{
    g_autofree char *place = g_strdup(path);
    do {
        const struct surveyed_path *draft = g_hash_table_lookup(drafts, place);
        if (draft)
            return draft->access;
    } while (path_ascend(place));
    return ACCESS_DENY;
}

static enum path_access access_around(GHashTable *drafts, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    return path_ascend(folder) ? access_at(drafts, folder) : ACCESS_DENY;
}

static bool is_plain_entry(const struct surveyed_path *surveyed)
{
    return surveyed->origin == ORIGIN_ENTRY && surveyed->kind != FILE_MISSING && !surveyed->partial;
}

static void add_entry(GHashTable *drafts, const struct surveyed_path *surveyed)
{
    const struct surveyed_path *rival = g_hash_table_lookup(drafts, surveyed->path);
    if (!rival || surveyed->access == ACCESS_DENY ||
        (rival->access == ACCESS_READ && surveyed->access == ACCESS_WRITE))
        put(drafts, surveyed);
}

/* The first symlink on the way that lies in a writable folder, or NULL. */
static const char *replaceable_symlink(GHashTable *drafts, const struct surveyed_path *surveyed)
{
    for (size_t i = 0; i < surveyed->waypoints->len; i++) {
        const struct waypoint *waypoint = &g_array_index(surveyed->waypoints, struct waypoint, i);
        if (waypoint->target && access_around(drafts, waypoint->path) == ACCESS_WRITE)
            return waypoint->path;
    }
    return NULL;
}

/* Adds what can only take access away. named_writable lifts the protection of a name. */
static void add_restriction(GHashTable *drafts, GHashTable *named_writable,
                            const struct surveyed_path *surveyed)
{
    if (surveyed->partial && surveyed->kind == FILE_OTHER)
        return; /* nothing can lie under a file, and the file gets a pin */
    if (surveyed->origin == ORIGIN_PROTECTED && !surveyed->partial &&
        g_hash_table_contains(named_writable, surveyed->path))
        return;
    if (surveyed->kind == FILE_MISSING && access_around(drafts, surveyed->path) != ACCESS_WRITE)
        return;
    if (surveyed->access == ACCESS_DENY || access_at(drafts, surveyed->path) == ACCESS_WRITE)
        put(drafts, surveyed);
}

/*
 * An earlier command may have planted the symlink behind a doubtful grant, so such a grant must not
 * give more than its target has without it.
 */
static bool add_paths(GHashTable *drafts, const GArray *paths, GError **error)
{
    g_autoptr(GHashTable) at_face_value = drafts_new();
    g_autoptr(GHashTable) named_writable = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    struct surveyed_path *first = (struct surveyed_path *)paths->data, *end = first + paths->len;
    for (struct surveyed_path *surveyed = first; surveyed < end; surveyed++) {
        if (is_plain_entry(surveyed))
            add_entry(at_face_value, surveyed);
    }
    for (struct surveyed_path *surveyed = first; surveyed < end; surveyed++) {
        if (surveyed->origin != ORIGIN_ENTRY || surveyed->partial)
            continue;
        if (surveyed->access != ACCESS_DENY && replaceable_symlink(at_face_value, surveyed)) {
            if (is_plain_entry(surveyed))
                g_ptr_array_add(doubtful, surveyed);
            continue;
        }
        if (surveyed->access == ACCESS_WRITE)
            g_hash_table_add(named_writable, surveyed->path);
        if (is_plain_entry(surveyed))
            add_entry(drafts, surveyed);
    }
    for (struct surveyed_path *surveyed = first; surveyed < end; surveyed++) {
        if (!is_plain_entry(surveyed) && surveyed->access != ACCESS_WRITE)
            add_restriction(drafts, named_writable, surveyed);
    }
    for (size_t i = 0; i < doubtful->len; i++) {
        const struct surveyed_path *surveyed = doubtful->pdata[i];
        const struct surveyed_path *rival = g_hash_table_lookup(drafts, surveyed->path);
        bool loses_tie = rival && rival->access == ACCESS_DENY;
        if (!loses_tie && surveyed->access > access_at(drafts, surveyed->path))
            return error_set(error,
                             "the grant of %s leads through the symlink %s, which a confined "
                             "command could have made; if %s is meant, name that in the profile",
                             surveyed->written, replaceable_symlink(at_face_value, surveyed),
                             surveyed->path);
        add_entry(drafts, surveyed);
    }
    return true;
}

/* For structures that begin with a path. The slash sorts first, which keeps a subtree together. */
static int compare_paths(const void *left, const void *right)
{
    const unsigned char *a = *(unsigned char *const *)left, *b = *(unsigned char *const *)right;
    while (*a && *a == *b)
        a++, b++;
    int rank_a = *a == '/' ? 1 : 2 * *a, rank_b = *b == '/' ? 1 : 2 * *b;
    return rank_a - rank_b;
}

static bool is_needed(GHashTable *drafts, const struct surveyed_path *draft, const char *glob_match)
{
    const char *path = draft->path;
    if (glob_match && path_is_within(path, glob_match))
        return false;
    /* A sandbox may have a /dev and a /proc of its own, which inherit nothing. */
    return draft->access == ACCESS_WRITE || draft->access != access_around(drafts, path) ||
           path_is_within(path, "/dev") || path_is_within(path, "/proc");
}

/* Moves the drafts that change something into the plan, and drops the others. */
static void add_rules(struct plan *plan, GHashTable *drafts)
{
    unsigned count;
    g_autofree char **paths = (char **)g_hash_table_get_keys_as_array(drafts, &count);
    qsort(paths, count, sizeof *paths, compare_paths);
    const char *glob_match = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct surveyed_path *draft = g_hash_table_lookup(drafts, paths[i]);
        bool needed = is_needed(drafts, draft, glob_match);
        if (draft->origin == ORIGIN_GLOB && !(glob_match && path_is_within(paths[i], glob_match)))
            glob_match = paths[i];
        if (!needed) {
            g_hash_table_remove(drafts, paths[i]);
            continue;
        }
        struct plan_rule rule = { g_strdup(paths[i]), draft->kind, draft->access,
                                  access_around(drafts, paths[i]), draft->origin };
        g_array_append_val(plan->rules, rule);
    }
    if (!g_hash_table_contains(drafts, "/")) {
        struct plan_rule nothing = { .path = g_strdup("/"), .kind = FILE_FOLDER };
        g_array_prepend_val(plan->rules, nothing);
    }
}

/* Pins the path and the folders above it, wherever a command could move them. */
static void pin_way(struct plan *plan, GHashTable *drafts, GHashTable *seen, const char *path,
                    bool is_symlink)
{
    g_autofree char *place = g_strdup(path);
    while (g_hash_table_add(seen, g_strdup(place))) {
        if (!g_hash_table_contains(drafts, place) && access_around(drafts, place) == ACCESS_WRITE) {
            struct plan_pin pin = { g_strdup(place), is_symlink };
            g_array_append_val(plan->pins, pin);
        }
        is_symlink = false;
        path_ascend(place);
    }
}

static void add_pins(struct plan *plan, GHashTable *drafts, const GArray *paths)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < paths->len; i++) {
        const struct surveyed_path *surveyed = &g_array_index(paths, struct surveyed_path, i);
        bool is_open = !surveyed->partial && access_at(drafts, surveyed->path) == ACCESS_WRITE;
        if (surveyed->access == ACCESS_WRITE || is_open)
            continue;
        for (size_t step = 0; step < surveyed->waypoints->len; step++) {
            const struct waypoint *way = &g_array_index(surveyed->waypoints, struct waypoint, step);
            pin_way(plan, drafts, seen, way->path, way->target != NULL);
        }
        pin_way(plan, drafts, seen, surveyed->path, false);
    }
    g_array_sort(plan->pins, compare_paths);
}

static void add_links(struct plan *plan, GHashTable *drafts, const GArray *paths)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < paths->len; i++) {
        const struct surveyed_path *surveyed = &g_array_index(paths, struct surveyed_path, i);
        if (!is_plain_entry(surveyed) || surveyed->access == ACCESS_DENY)
            continue;
        for (size_t step = 0; step < surveyed->waypoints->len; step++) {
            const struct waypoint *way = &g_array_index(surveyed->waypoints, struct waypoint, step);
            if (way->target && access_around(drafts, way->path) == ACCESS_DENY &&
                g_hash_table_add(seen, way->path)) {
                struct waypoint link = { g_strdup(way->path), g_strdup(way->target) };
                g_array_append_val(plan->links, link);
            }
        }
    }
    g_array_sort(plan->links, compare_paths);
}

/* An editor's rename can put a file where a symlink was, and a missing folder can appear. */
static void add_names(struct plan *plan, GHashTable *drafts, const GArray *paths)
{
    for (size_t i = 0; i < paths->len; i++) {
        const struct surveyed_path *surveyed = &g_array_index(paths, struct surveyed_path, i);
        const struct surveyed_path *rule = g_hash_table_lookup(drafts, surveyed->path);
        bool is_in_force = rule && rule->access == surveyed->access;
        bool may_appear = surveyed->access == ACCESS_DENY && surveyed->kind == FILE_MISSING;
        if (surveyed->origin == ORIGIN_GLOB || !(is_in_force || may_appear) ||
            surveyed->access >= access_around(drafts, surveyed->path))
            continue;
        const struct plan_name names[] = { { g_strdup(surveyed->written), surveyed->access },
                                           { g_strdup(surveyed->destination), surveyed->access } };
        g_array_append_vals(plan->names, names, G_N_ELEMENTS(names));
    }
}

static void clear_leading_path(void *element)
{
    g_free(*(char **)element);
}

static GArray *list_new(unsigned element_size, GDestroyNotify clear)
{
    GArray *list = g_array_new(false, false, element_size);
    g_array_set_clear_func(list, clear);
    return list;
}

struct plan *plan_new(struct survey *survey, enum network_policy network, GError **error)
{
    const GArray *paths = survey->paths;
    g_autoptr(GHashTable) drafts = drafts_new();
    if (!add_paths(drafts, paths, error)) {
        survey_free(survey);
        return NULL;
    }
    struct plan *plan = g_new(struct plan, 1);
    plan->network = network;
    plan->rules = list_new(sizeof(struct plan_rule), clear_leading_path);
    plan->pins = list_new(sizeof(struct plan_pin), clear_leading_path);
    plan->links = list_new(sizeof(struct waypoint), waypoint_clear);
    plan->names = list_new(sizeof(struct plan_name), clear_leading_path);
    plan->survey = survey;
    add_rules(plan, drafts);
    add_names(plan, drafts, paths);
    add_pins(plan, drafts, paths);
    add_links(plan, drafts, paths);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->rules);
    g_array_unref(plan->pins);
    g_array_unref(plan->links);
    g_array_unref(plan->names);
    survey_free(plan->survey);
    g_free(plan);
}

const struct plan_rule *plan_rule_for(const struct plan *plan, const char *path)
{
    size_t index = plan->rules->len - 1;
    while (index > 0 && !path_is_within(path, plan_rule_at(plan, index)->path))
        index--;
    return plan_rule_at(plan, index);
}

bool plan_rule_has_inner(const struct plan *plan, size_t index)
{
    return index + 1 < plan->rules->len &&
           path_is_within(plan_rule_at(plan, index + 1)->path, plan_rule_at(plan, index)->path);
}

static void describe_line(GString *text, const char *word, const char *path, const char *remark)
{
    g_autofree char *line = g_strconcat(path, remark, NULL);
    g_autofree char *harmless = text_one_line(line);
    g_string_append_printf(text, "%-8s %s\n", word, harmless);
}

void plan_describe(const struct plan *plan, GString *text)
{
    static const char *const remarks[][2] = {
        [ORIGIN_ENTRY] = { "", "  (missing)" },
        [ORIGIN_PROTECTED] = { "  (protected)", "  (protected, missing)" },
        [ORIGIN_GLOB] = { "  (glob)", "  (glob, missing)" },
    };
    describe_line(text, "network", network_policy_name(plan->network), "");
    for (size_t i = 0; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        describe_line(text, path_access_name(rule->access), rule->path,
                      remarks[rule->origin][rule->kind == FILE_MISSING]);
    }
    for (size_t i = 0; i < plan->pins->len; i++) {
        const struct plan_pin *pin = &g_array_index(plan->pins, struct plan_pin, i);
        describe_line(text, "pin", pin->path, pin->is_symlink ? "  (symlink)" : "");
    }
    for (size_t i = 0; i < plan->links->len; i++) {
        const struct waypoint *link = &g_array_index(plan->links, struct waypoint, i);
        g_autofree char *arrow = g_strconcat(" -> ", link->target, NULL);
        describe_line(text, "link", link->path, arrow);
    }
    for (size_t i = 0; i < plan->survey->scans->len; i++) {
        const struct scan *scan = plan->survey->scans->pdata[i];
        for (size_t glob = 0; glob < scan->patterns->len; glob++) {
            g_autofree char *rest = g_strconcat("/", scan->patterns->pdata[glob], NULL);
            describe_line(text, "glob", scan->root, rest);
        }
    }
}
