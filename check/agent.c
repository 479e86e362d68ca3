#include "check/agent.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/secret.h"
#include "check/patterns.h"
#include "harness/install.h"
#include "harness/version.h"

struct search {
    arena *arena;
    const struct check_request *request;
    const tree *tree, *earlier;
    const expectations *expectations;
};

/* With a revision to compare with, a branch cannot vouch for itself. */
static bool add_expectations(const struct search *search, expectations *all, const char *path,
                             GError **error)
{
    const tree *from = search->earlier ?: search->tree;
    /* Only the folder's links are followed: the file itself may be one that the branch has made. */
    g_autofree char *folder = g_path_get_dirname(path ?: ".");
    g_autofree char *name = g_path_get_basename(path ?: ".");
    g_autofree char *cwd = realpath(".", NULL);
    g_autofree char *lexical = g_canonicalize_filename(folder, cwd);
    g_autofree char *real = path_is_within(lexical, from->project) ? NULL : realpath(folder, NULL);
    g_autofree char *whole = g_build_filename(real ?: lexical, name, NULL);
    const char *inside = path ? tree_world_path(from, whole) : "workspace/" EXPECTATIONS_FILE;
    if (path && (!search->earlier || !inside || !path_is_within(inside, "workspace")))
        return expectations_load(all, path, error);
    struct tree_file file;
    if (!tree_read(from, inside, &file, error))
        return false;
    if (!file.text)
        return !path || error_set(error, "%s is not in %s, from which --against takes it", path,
                                  search->request->against);
    return expectations_parse(all, tree_shown_path(from, inside), file.text, file.size, error);
}

static const expectations *load_expectations(const struct search *search, GError **error)
{
    expectations *all = expectations_new(search->arena);
    const char *const *paths = search->request->expect_paths;
    for (size_t i = 0; paths ? paths[i] != NULL : i == 0; i++) {
        if (!add_expectations(search, all, paths ? paths[i] : NULL, error))
            return NULL;
    }
    for (size_t i = 0; i < all->expected->len; i++) {
        const struct expectation *each = all->expected->pdata[i];
        if (!action_from_user(search->tree, each->kind, each->text, &(struct action){ 0 }, error)) {
            g_prefix_error(error, "%s:%u: ", each->path, each->line);
            return NULL;
        }
    }
    return all;
}

static const json_t *profile_named(arena *arena, const char *name)
{
    return profile_load(arena, arena_printf(arena, "agents/%s", name));
}

/* The names of the agents that have a file of that layer, now or in the earlier revision. */
static GPtrArray *agents_with(const struct search *search, bool in_project, GError **error)
{
    const GPtrArray *names = profile_names(search->arena);
    GPtrArray *found = arena_list(search->arena);
    const tree *const trees[] = { search->tree, search->earlier };
    for (size_t i = 0; i < names->len; i++) {
        bool has_files = false;
        for (size_t which = 0; which < G_N_ELEMENTS(trees) && trees[which]; which++) {
            const settings *settings =
                settings_load(profile_named(search->arena, names->pdata[i]), trees[which],
                              (struct settings_choice){ .project_only = in_project }, error);
            if (!settings)
                return NULL;
            has_files |= settings->files->len > 0;
        }
        if (has_files)
            g_ptr_array_add(found, names->pdata[i]);
    }
    return found;
}

static GPtrArray *choose_targets(const struct search *search, GError **error)
{
    const struct check_request *request = search->request;
    GPtrArray *names = arena_list(search->arena);
    for (size_t i = 0; request->targets && request->targets[i]; i++)
        g_ptr_array_add(names, (char *)request->targets[i]);
    if (names->len == 0 && request->choice.managed)
        g_ptr_array_add(names, g_str_has_suffix(request->choice.managed, ".toml") ? "codex"
                                                                                  : "claude-code");
    if (names->len == 0)
        names = agents_with(search, true, error);
    if (names && names->len == 0 && !request->choice.project_only)
        names = agents_with(search, false, error);
    if (names && names->len == 0) {
        error_set(error,
                  "%s has no settings for any agent, such as .claude/settings.json; name "
                  "the project's folder, or add --target to try an agent's defaults",
                  search->tree->project);
        return NULL;
    }
    if (names && names->len > 1 && request->program) {
        error_set(error,
                  "--program is for one agent, and there are settings for %s and %s; add --target",
                  (char *)names->pdata[0], (char *)names->pdata[1]);
        return NULL;
    }
    return names;
}

static void free_selection(void *selection)
{
    selection_clear(selection);
    g_free(selection);
}

static const json_t *profile_for(arena *arena, const target *target, GError **error)
{
    const char *own;
    json_t *mark;
    json_object_foreach (json_object_get(target->description, "lineage"), own, mark) {
        const json_t *profile =
            profile_named(arena, strcmp(own, "app-server") == 0 ? "codex" : own);
        if (profile)
            return profile;
    }
    error_set(error,
              "check does not know where %s keeps its settings; its description must extend "
              "that of a built-in agent",
              target->name);
    return NULL;
}

/* The highest release of the package that needs no download, or NULL. */
static const char *cached_version(arena *arena, const char *package)
{
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "permatrix", NULL);
    g_autoptr(GDir) folder = g_dir_open(cache, 0, NULL);
    const char *highest = NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *version = pattern_group("@(?<version>[\\d.]+)$", "version", name);
        if (version && install_is_cached(package, version) &&
            (!highest || version_compare(version, highest) > 0))
            highest = arena_text(arena, g_steal_pointer(&version));
    }
    return highest;
}

static const char *find_absence(arena *arena, const selection *selection)
{
    const char *program = selection->program ?: json_get_string(selection->description, "program");
    g_autofree char *found = program ? g_find_program_in_path(program) : NULL;
    if (selection->version || found || g_strcmp0(program, "{permatrix}") == 0)
        return NULL;
    const char *package = json_get_string(selection->description, "package");
    if (selection->program || !package)
        return arena_printf(arena, "%s is not an executable file", program ?: "its program");
    const char *name = selection->target->name, *version = cached_version(arena, package);
    const char *cached =
        version ? arena_printf(arena, ", and --target %s@%s is already cached", name, version) : "";
    return arena_printf(arena, "%s is not on PATH; --target %s@latest fetches it from npm%s",
                        program, name, cached);
}

static const run_plan *plan_for(arena *arena, const run_plan *common, const settings *settings,
                                const struct settings *earlier)
{
    GPtrArray *exposed = arena_list(arena);
    for (char **path = common->expose; path && *path; path++)
        g_ptr_array_add(exposed, *path);
    g_ptr_array_extend(exposed, settings->exposed, NULL, NULL);
    if (earlier)
        g_ptr_array_extend(exposed, earlier->exposed, NULL, NULL);
    g_ptr_array_add(exposed, NULL);
    run_plan *plan = arena_copy(arena, common);
    plan->expose = (char **)exposed->pdata;
    return plan;
}

static struct checked_agent *open_agent(const struct search *search, const char *name,
                                        GError **error)
{
    arena *arena = search->arena;
    const struct check_request *request = search->request;
    selection *chosen = arena_keep(arena, g_new0(selection, 1), free_selection);
    chosen->target_name = g_strdup(name);
    chosen->program = g_strdup(request->program);
    const json_t *profile =
        selection_load_target(chosen, error) ? profile_for(arena, chosen->target, error) : NULL;
    const settings *now =
        profile ? settings_load(profile, search->tree, request->choice, error) : NULL;
    const settings *earlier = now && search->earlier
                                  ? settings_load(profile, search->earlier, request->choice, error)
                                  : NULL;
    if (!now || (search->earlier && !earlier))
        return NULL;
    inquiry *inquiry =
        inquiry_new(tries_new(arena, chosen, plan_for(arena, request->plan, now, earlier)), now,
                    search->expectations);
    inquiry->earlier = earlier;
    inquiry->tries_overrides = request->choice.managed != NULL;
    return arena_copy(arena,
                      (&(struct checked_agent){ chosen, inquiry, find_absence(arena, chosen) }));
}

GPtrArray *agents_find(arena *arena, const struct check_request *request, GError **error)
{
    struct search search = { arena, request,
                             .tree = tree_open(arena, request->folder, NULL, error) };
    if (!search.tree ||
        (request->against &&
         !(search.earlier = tree_open(arena, request->folder, request->against, error))) ||
        !(search.expectations = load_expectations(&search, error)))
        return NULL;
    const GPtrArray *names = choose_targets(&search, error);
    GPtrArray *agents = names ? arena_list(arena) : NULL;
    for (size_t i = 0; names && i < names->len; i++) {
        struct checked_agent *agent = open_agent(&search, names->pdata[i], error);
        if (!agent)
            return NULL;
        g_ptr_array_add(agents, agent);
    }
    return agents;
}

json_t *agent_identity(const struct checked_agent *agent)
{
    const selection *selection = agent->selection;
    const char *version = selection->version ?: selection->own_version
                          ?: json_get_string(tries_metadata(agent->inquiry->tries), "version");
    return json_pack("{s:O, s:s?}", "target", json_object_get(selection->metadata, "target"),
                     "version", version);
}

static char *hide(const char *text, const void *data)
{
    const GPtrArray *words = data;
    g_autofree char *redacted = secret_redact(text);
    GString *hidden = g_string_new(redacted);
    for (size_t i = 0; i < words->len; i++)
        g_string_replace(hidden, words->pdata[i], "[value]", 0);
    return g_string_free(hidden, FALSE);
}

json_t *agent_hide_secrets(const struct checked_agent *agent, json_t *value)
{
    g_autoptr(json_t) taken = value;
    /* An approval that the agent saved may hold a password that has no form to tell it by. */
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    const settings *const both[] = { agent->inquiry->settings, agent->inquiry->earlier };
    for (size_t which = 0; which < G_N_ELEMENTS(both) && both[which]; which++) {
        for (size_t i = 0; i < both[which]->guards->len; i++) {
            const struct guard *guard = both[which]->guards->pdata[i];
            if (guard->kind != GUARD_SETTING && !guard_restricts(guard))
                g_ptr_array_extend_and_steal(
                    words, pattern_find_all(json_get_string(both[which]->ways, "private_words"),
                                            guard->text));
        }
    }
    return document_map(taken, hide, words);
}
