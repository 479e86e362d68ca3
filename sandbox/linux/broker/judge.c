#include "sandbox/linux/broker/judge.h"

#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/words.h"
#include "sandbox/git/repository.h"
#include "sandbox/linux/broker/census.h"

enum folder_kind {
    FOLDER_UNSEEN,
    FOLDER_PLAIN,
    FOLDER_REPOSITORY,
};

struct judge {
    const struct plan *plan;
    enum policy_view view;
    struct policy *policy;
    struct census *census;
    GHashTable *own;     /* files that the command made, where that matters */
    GHashTable *folders; /* enum folder_kind by path. Those above a folder in it are in it too */
    enum guard guard;    /* for the repository that is being visited */
    bool is_blind; /* a file that git obeys lies in a folder that a command could have closed */
    bool knows_roots, has_new_guards, has_shared_memory;
};

/* One name that is to be made, changed or removed. */
struct change {
    enum act act;
    const char *path;
    const char *arrives_from; /* its present path, if it moves with its folder; or NULL */
    size_t moved_length;      /* of that folder's present path */
};

static enum ruling rule_on(struct judge *judge, struct change change, const struct target *file);

static bool counts_as_writable(const char *path, void *judge)
{
    return rule_on(judge, (struct change){ .act = ACT_CHANGE, .path = path }, NULL) ==
           RULING_ALLOWED;
}

struct judge *judge_new(const struct plan *plan, enum policy_view view)
{
    struct judge *judge = g_new(struct judge, 1);
    *judge = (struct judge){
        .plan = plan,
        .view = view,
        .policy = policy_new(plan, view),
        .census = census_new(plan, counts_as_writable, judge),
        .own = file_table_new(),
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return judge;
}

bool judge_is_own(const struct judge *judge, const struct statx *file)
{
    return file_table_contains(judge->own, file);
}

static bool is_own_path(const struct judge *judge, const char *path)
{
    struct statx status;
    return resolve_status(AT_FDCWD, path, &status) && judge_is_own(judge, &status);
}

static void guard_path(const char *path, enum git_reliance reliance, void *data)
{
    struct judge *judge = data;
    g_autoptr(GPtrArray) symlinks = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *real = survey_follow(path, symlinks);
    judge->has_new_guards = true;
    judge->is_blind |= access(path, F_OK) < 0 && errno == EACCES &&
                       policy_place(judge->policy, real).access == ACCESS_WRITE;
    (reliance == GIT_OBEYS ? policy_guard_tree : policy_guard_name)(judge->policy, real,
                                                                    judge->guard);
    for (size_t i = 0; i < symlinks->len; i++)
        policy_guard_name(judge->policy, symlinks->pdata[i], judge->guard);
}

static enum folder_kind kind_of(const struct judge *judge, const char *folder)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(judge->folders, folder));
}

static void examine(struct judge *judge, const char *folder, enum guard guard)
{
    bool is_repository = git_is_repository(folder);
    judge->guard = guard;
    if (is_repository && !is_own_path(judge, folder)) {
        /* The project that holds a root is the user's as much as one that starts at it. */
        bool is_above_root = guard == GUARD_FIXED &&
                             policy_place(judge->policy, folder).root_length < strlen(folder);
        git_visit(folder, is_above_root ? GIT_OBEYS : GIT_FINDS, guard_path, judge);
    }
    g_hash_table_insert(judge->folders, g_strdup(folder),
                        GINT_TO_POINTER(is_repository ? FOLDER_REPOSITORY : FOLDER_PLAIN));
}

static void examine_upwards(struct judge *judge, const char *start, enum guard guard)
{
    g_autofree char *folder = g_strdup(start);
    while (kind_of(judge, folder) == FOLDER_UNSEEN) {
        examine(judge, folder, guard);
        path_ascend(folder);
    }
}

static void hold_target(struct judge *judge, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    char *real = survey_follow(path, held);
    g_ptr_array_add(held, real);
    for (size_t i = 0; i < held->len; i++) {
        /* A link to /dev/null must not close that. */
        struct place place = policy_place(judge->policy, held->pdata[i]);
        if (place.access == ACCESS_WRITE && place.protects)
            policy_hold(judge->policy, held->pdata[i]);
    }
    judge->has_new_guards = true;
}

/* Settings are often symlinks to a shared file. Those to instructions and skills stay editable. */
static void hold_linked_settings(struct judge *judge, const char *workspace)
{
    g_autoptr(GPtrArray) names = file_list(workspace, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        if (!policy_is_settings_name(names->pdata[i]))
            continue;
        g_autofree char *settings = g_build_path("/", workspace, names->pdata[i], NULL);
        hold_target(judge, settings);
        g_autoptr(GPtrArray) files = file_list(settings, NULL);
        for (size_t j = 0; files && j < files->len; j++) {
            g_autofree char *file = g_build_path("/", settings, files->pdata[j], NULL);
            if (words_contain(".json .jsonc .toml", strrchr(file, '.')))
                hold_target(judge, file);
        }
    }
}

static void guard_roots(struct judge *judge)
{
    judge->guard = GUARD_FIXED;
    git_visit_user(guard_path, judge);
    for (size_t i = 1; i < judge->plan->rules->len; i++) {
        if (plan_rule_at(judge->plan, i)->access == ACCESS_WRITE)
            examine_upwards(judge, plan_rule_at(judge->plan, i)->path, GUARD_FIXED);
    }
    const GPtrArray *workspaces = judge->plan->survey->workspaces;
    for (size_t i = 0; i < workspaces->len; i++)
        hold_linked_settings(judge, workspaces->pdata[i]);
    judge->knows_roots = true;
}

/* False if a folder on the way is closed, as a command could have left it to hide a repository. */
static bool discover(struct judge *judge, const char *path)
{
    if (!judge->knows_roots)
        guard_roots(judge);
    g_autofree char *folder = g_path_get_dirname(path);
    if (kind_of(judge, folder) == FOLDER_UNSEEN && access(folder, X_OK) < 0 && errno == EACCES)
        return false;
    examine_upwards(judge, folder, GUARD_REMOVABLE);
    /* Somebody outside may have made a repository since its folder was looked at. */
    for (const char *at = path; (at = strcasestr(at, "/.git")); at++) {
        g_autofree char *checkout = g_strndup(path, MAX(at - path, 1));
        if (strchr("/", at[strlen("/.git")]) && kind_of(judge, checkout) == FOLDER_PLAIN)
            examine(judge, checkout, GUARD_REMOVABLE);
    }
    return !judge->is_blind;
}

static bool has_type(const char *folder, const char *name, mode_t type)
{
    g_autofree char *path = g_build_path("/", folder, name, NULL);
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* What makes an agent take a folder for a project of its own. */
static bool is_checkout(const char *folder)
{
    return has_type(folder, ".git", S_IFREG) ||
           (has_type(folder, ".git", S_IFDIR) && has_type(folder, ".git/HEAD", S_IFREG));
}

/* The innermost checkout among the path's first `length` bytes that is no shorter than `floor`. */
static char *find_checkout(const char *path, size_t length, size_t floor)
{
    g_autofree char *folder = g_strndup(path, length);
    while (strlen(folder) >= MAX(floor, 2)) {
        if (is_checkout(folder))
            return g_steal_pointer(&folder);
        path_ascend(folder);
    }
    return NULL;
}

static void find_repository(const struct judge *judge, struct change change,
                            const struct place *place, struct facts *facts)
{
    size_t length = place->settings_length;
    size_t tail = strlen(change.path) - length;
    if (change.arrives_from && strlen(change.arrives_from) - change.moved_length >= tail) {
        size_t before = strlen(change.arrives_from) - tail;
        g_autofree char *carried = find_checkout(change.arrives_from, before, change.moved_length);
        if (carried) {
            facts->repository_length = length - (before - strlen(carried));
            facts->repository_is_own = true;
            return;
        }
    }
    g_autofree char *checkout = find_checkout(change.path, length, place->root_length);
    facts->repository_length = checkout ? strlen(checkout) : 0;
    facts->repository_is_own = checkout && is_own_path(judge, checkout);
}

static enum tree_step stop_at_anything(const struct tree_entry *entry G_GNUC_UNUSED,
                                       void *data G_GNUC_UNUSED)
{
    return TREE_STOP;
}

static bool converts_folder(struct judge *judge, const char *path, const struct place *place)
{
    const char *name = strrchr(path, '/') + 1;
    g_autofree char *folded = g_ascii_strdown(name, -1);
    if (!words_contain(".git head objects refs commondir", folded))
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    struct statx status;
    if (!resolve_status(AT_FDCWD, folder, &status))
        return true;
    if (judge_is_own(judge, &status))
        return false;
    bool is_whole = true;
    /* A repository begun in an empty folder is the command's own from its first name on. */
    if (strlen(folder) > place->root_length && kind_of(judge, folder) == FOLDER_PLAIN &&
        tree_walk(folder, stop_at_anything, NULL, &is_whole) && is_whole) {
        file_table_insert(judge->own, &status, NULL);
        return false;
    }
    return g_str_equal(folded, ".git") || (git_is_bare(folder, name) && !git_is_bare(folder, NULL));
}

static enum tree_step stop_at_codex(const struct tree_entry *entry, void *data G_GNUC_UNUSED)
{
    return g_ascii_strcasecmp(entry->name, ".codex") == 0 ? TREE_STOP
           : g_str_equal(entry->name, ".git") || g_str_equal(entry->name, "node_modules")
               ? TREE_SKIP
               : TREE_GO_ON;
}

/* Without its .git a checkout is part of the project around it, whose trust its .codex would get.
 */
static bool releases_settings(const char *path, const struct place *place)
{
    g_autofree char *folded = g_ascii_strdown(path, -1);
    const char *marker = g_str_has_suffix(folded, "/.git/head") ? "/.git/head" : "/.git";
    if (!place->in_workspace || !g_str_has_suffix(folded, marker))
        return false;
    g_autofree char *folder = g_strndup(path, strlen(path) - strlen(marker));
    bool is_whole = true;
    return is_checkout(folder) && !(tree_walk(folder, stop_at_codex, NULL, &is_whole) && is_whole);
}

static bool has_outside_name(struct judge *judge, const struct target *file)
{
    return !S_ISDIR(file->status.stx_mode) &&
           file->status.stx_nlink > (file->is_unlinked ? 0 : 1) &&
           !census_has_all_names(judge->census, &file->status);
}

/* `file` is given if its other names count. */
static enum ruling rule_on(struct judge *judge, struct change change, const struct target *file)
{
    struct facts facts = { 0 };
    struct place place = policy_place(judge->policy, change.path);
    if (change.act == ACT_READ || place.access != ACCESS_WRITE || !place.protects)
        return policy_rule(&place, change.act, &facts);
    judge->has_new_guards = false;
    if (!change.arrives_from && !discover(judge, change.path))
        return RULING_UNSEEN;
    if (judge->has_new_guards)
        place = policy_place(judge->policy, change.path);
    if (place.settings_length > 0)
        find_repository(judge, change, &place, &facts);
    if (change.act == ACT_REMOVE && !change.moved_length)
        facts.releases_settings = releases_settings(change.path, &place);
    else if (change.act != ACT_CHANGE && !change.moved_length)
        facts.converts_folder = converts_folder(judge, change.path, &place);
    if (file && policy_rule(&place, change.act, &facts) == RULING_ALLOWED)
        facts.has_outside_name = has_outside_name(judge, file);
    return policy_rule(&place, change.act, &facts);
}

static bool is_shared_memory(const struct judge *judge, const char *path)
{
    return judge->view == VIEW_HOST && g_str_has_prefix(path, SHARED_MEMORY "/") &&
           !strchr(path + sizeof SHARED_MEMORY, '/');
}

/* What needs no grant: pipes, memfds, and the command's own files in the host's /dev/shm. */
static bool is_private(const struct judge *judge, enum act act, const struct target *target)
{
    if (target->path[0] != '/')
        return true;
    if (target->is_unlinked && target->status.stx_nlink == 0 &&
        g_str_has_prefix(target->path, "/memfd:"))
        return true;
    return is_shared_memory(judge, target->path) && act != ACT_MAKE_FOLDER &&
           policy_place(judge->policy, target->path).by_default &&
           (target->file < 0 || judge_is_own(judge, &target->status));
}

enum ruling judge_act(struct judge *judge, enum act act, const struct target *target)
{
    if (is_private(judge, act, target))
        return RULING_ALLOWED;
    return rule_on(judge, (struct change){ .act = act, .path = target->path },
                   act == ACT_CHANGE ? target : NULL);
}

enum ruling judge_by_this_name(struct judge *judge, const struct target *from)
{
    if (is_private(judge, ACT_CHANGE, from))
        return RULING_ALLOWED;
    /* A file that has lost its name here would look as if the new one were its only one. */
    return rule_on(judge, (struct change){ .act = ACT_CHANGE, .path = from->path },
                   from->is_unlinked ? from : NULL);
}

struct move {
    struct judge *judge;
    const char *from, *to;
    char *culprit;
    enum ruling ruling;
};

static bool allows(struct move *move, struct change change)
{
    g_strlcpy(move->culprit, change.path, PATH_MAX);
    move->ruling = rule_on(move->judge, change, NULL);
    return move->ruling == RULING_ALLOWED;
}

static enum tree_step move_entry(const struct tree_entry *entry, void *data)
{
    struct move *move = data;
    size_t length = strlen(move->from);
    g_autofree char *arrival = g_strconcat(move->to, entry->path + length, NULL);
    const struct change leaves = { ACT_REMOVE, entry->path, NULL, length };
    const struct change arrives = { entry->is_folder ? ACT_MAKE_FOLDER : ACT_MAKE, arrival,
                                    entry->path, length };
    return allows(move, leaves) && allows(move, arrives) ? TREE_GO_ON : TREE_STOP;
}

enum ruling judge_move(struct judge *judge, const struct target *from, const struct target *to,
                       char culprit[PATH_MAX])
{
    bool is_folder = S_ISDIR(from->status.stx_mode);
    g_strlcpy(culprit, from->path, PATH_MAX);
    enum ruling ruling = judge_act(judge, ACT_REMOVE, from);
    if (ruling != RULING_ALLOWED)
        return ruling;
    g_strlcpy(culprit, to->path, PATH_MAX);
    ruling = judge_act(judge, is_folder ? ACT_MAKE_FOLDER : ACT_MAKE, to);
    if (ruling == RULING_ALLOWED && to->file >= 0 && !S_ISREG(from->status.stx_mode))
        ruling = judge_act(judge, ACT_REMOVE, to);
    if (ruling != RULING_ALLOWED || !is_folder)
        return ruling;
    struct move move = { judge, from->path, to->path, culprit, RULING_ALLOWED };
    bool is_whole = true;
    if (!tree_walk(from->path, move_entry, &move, &is_whole) || is_whole)
        return move.ruling;
    g_strlcpy(culprit, from->path, PATH_MAX);
    return RULING_UNSEEN;
}

bool judge_may_follow(const struct judge *judge, const char *symlink)
{
    return !policy_denies_link(judge->policy, symlink);
}

void judge_note_made(struct judge *judge, const struct target *target, enum made_kind kind)
{
    struct statx status;
    bool is_shared = is_shared_memory(judge, target->path);
    if ((kind == MADE_FILE && !is_shared) || !resolve_status(target->folder, target->name, &status))
        return;
    file_table_insert(judge->own, &status, NULL);
    judge->has_shared_memory |= is_shared;
}

void judge_note_linked(struct judge *judge, const struct target *from)
{
    census_note_link(judge->census, &from->status);
}

void judge_note_removed(struct judge *judge, const struct target *target)
{
    if (!S_ISDIR(target->status.stx_mode))
        return;
    file_table_remove(judge->own, &target->status);
    g_hash_table_remove(judge->folders, target->path);
}

void judge_note_moved(struct judge *judge, const struct target *from, const struct target *to)
{
    if (S_ISDIR(from->status.stx_mode) || (to->file >= 0 && S_ISDIR(to->status.stx_mode)))
        g_hash_table_remove_all(judge->folders);
}

void judge_note_terminal(struct judge *judge, const struct statx *terminal)
{
    file_table_insert(judge->own, terminal, NULL);
}

static enum tree_step remove_if_own(const struct tree_entry *entry, void *data)
{
    const struct judge *judge = data;
    struct place place = policy_place(judge->policy, entry->path);
    if (place.access != ACCESS_WRITE && is_own_path(judge, entry->path))
        unlinkat(entry->folder, entry->name, 0);
    return TREE_SKIP;
}

void judge_tidy_up(struct judge *judge)
{
    bool is_whole = true;
    if (judge->has_shared_memory)
        tree_walk(SHARED_MEMORY, remove_if_own, judge, &is_whole);
}
