#include "sandbox/survey.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "sandbox/git/repository.h"
#include "sandbox/settings.h"

enum {
    MAX_SYMLINKS = 40
};

void waypoint_clear(void *data)
{
    struct waypoint *waypoint = data;
    g_free(waypoint->path);
    g_free(waypoint->target);
}

static void surveyed_path_clear(void *data)
{
    struct surveyed_path *surveyed = data;
    g_free(surveyed->written);
    g_free(surveyed->path);
    g_free(surveyed->destination);
    g_array_unref(surveyed->waypoints);
}

static void add_waypoint(struct surveyed_path *surveyed, const char *path, const char *target)
{
    struct waypoint waypoint = { g_strdup(path), g_strdup(target) };
    g_array_append_val(surveyed->waypoints, waypoint);
}

static bool is_placeholder(const char *path, const struct stat *status)
{
    if (!S_ISDIR(status->st_mode) || !is_placeholder_mode(status->st_mode))
        return false;
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return !folder || !g_dir_read_name(folder);
}

bool survey_is_placeholder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && is_placeholder(path, &status);
}

/* Root sees into every folder, but the confined command, having no capabilities, will not. */
static bool is_closed_to_confined_root(const struct stat *status)
{
    mode_t search = status->st_uid == 0 ? S_IXUSR : status->st_gid == 0 ? S_IXGRP : S_IXOTH;
    return !(status->st_mode & search) && geteuid() == 0;
}

/* The state of following one path. The root folder is the empty string. */
struct walk {
    GString *real;
    GString *rest;
    unsigned symlinks;
    bool ended;
};

static void drop_last_component(GString *path)
{
    const char *slash = strrchr(path->str, '/');
    g_string_truncate(path, slash ? (size_t)(slash - path->str) : 0);
}

static bool follow_symlink(struct walk *walk, struct surveyed_path *surveyed, GError **error)
{
    g_autofree char *target = g_file_read_link(walk->real->str, error);
    if (!target)
        return false;
    add_waypoint(surveyed, walk->real->str, target);
    drop_last_component(walk->real);
    if (*target == '/')
        g_string_truncate(walk->real, 0);
    if (walk->rest->len > 0)
        g_string_prepend_c(walk->rest, '/');
    g_string_prepend(walk->rest, target);
    return true;
}

/* Looks at the component that has just been added to walk->real. */
static bool examine(struct walk *walk, struct surveyed_path *surveyed, GError **error)
{
    struct stat status;
    bool exists = lstat(walk->real->str, &status) == 0;
    if (!exists && errno != ENOENT && errno != EACCES)
        return error_set_errno(error, "cannot examine %s", walk->real->str);
    if (exists && S_ISLNK(status.st_mode) && ++walk->symlinks <= MAX_SYMLINKS)
        return follow_symlink(walk, surveyed, error);

    surveyed->partial = walk->rest->len > 0;
    walk->ended = true;
    if (!exists && errno == EACCES) {
        g_string_prepend_c(walk->rest, '/');
        g_string_prepend(walk->rest, strrchr(walk->real->str, '/') + 1);
        drop_last_component(walk->real);
        surveyed->partial = true;
    } else if (!exists || is_placeholder(walk->real->str, &status)) {
        surveyed->kind = FILE_MISSING;
    } else if (!S_ISDIR(status.st_mode)) {
        surveyed->kind = FILE_OTHER;
        surveyed->partial |= S_ISLNK(status.st_mode);
    } else if (!is_closed_to_confined_root(&status)) {
        surveyed->partial = walk->ended = false;
    }
    return true;
}

/* Follows path from a real folder as the kernel would, and appends what it finds. */
static struct surveyed_path *find(GArray *paths, const char *folder, const char *path,
                                  enum path_access access, enum rule_origin origin, GError **error)
{
    if (*path == '/')
        folder = "/";
    g_autoptr(GString) real = g_string_new(g_str_equal(folder, "/") ? "" : folder);
    g_autoptr(GString) rest = g_string_new(path);
    struct walk walk = { .real = real, .rest = rest };
    struct surveyed_path surveyed = {
        .written = g_build_path("/", folder, path, NULL),
        .kind = FILE_FOLDER,
        .access = access,
        .origin = origin,
        .waypoints = g_array_new(false, false, sizeof(struct waypoint)),
    };
    g_array_set_clear_func(surveyed.waypoints, waypoint_clear);

    while (rest->len > 0 && !walk.ended) {
        size_t length = strcspn(rest->str, "/");
        g_autofree char *name = g_strndup(rest->str, length);
        g_string_erase(rest, 0, (gssize)(length + strspn(rest->str + length, "/")));
        if (g_str_equal(name, "..") && real->len > 0) {
            add_waypoint(&surveyed, real->str, NULL);
            drop_last_component(real);
        } else if (*name && !g_str_equal(name, ".") && !g_str_equal(name, "..")) {
            g_string_append(g_string_append_c(real, '/'), name);
            if (!examine(&walk, &surveyed, error)) {
                surveyed_path_clear(&surveyed);
                return NULL;
            }
        }
    }
    surveyed.path = g_strdup(real->len > 0 ? real->str : "/");
    surveyed.destination = g_build_path("/", surveyed.path, rest->str, NULL);
    if (access == ACCESS_DENY && g_str_equal(surveyed.path, NULL_DEVICE))
        surveyed.partial = true; /* as for a file in the way: only the way there is held */
    g_array_append_val(paths, surveyed);
    return &g_array_index(paths, struct surveyed_path, paths->len - 1);
}

static GArray *surveyed_paths_new(void)
{
    GArray *paths = g_array_new(false, false, sizeof(struct surveyed_path));
    g_array_set_clear_func(paths, surveyed_path_clear);
    return paths;
}

char *survey_follow(const char *path, GPtrArray *symlinks)
{
    g_autoptr(GArray) paths = surveyed_paths_new();
    const struct surveyed_path *found = find(paths, "/", path, ACCESS_READ, ORIGIN_ENTRY, NULL);
    for (size_t i = 0; found && symlinks && i < found->waypoints->len; i++) {
        const struct waypoint *way = &g_array_index(found->waypoints, struct waypoint, i);
        if (way->target)
            g_ptr_array_add(symlinks, g_strdup(way->path));
    }
    return g_canonicalize_filename(found ? found->destination : path, "/");
}

static bool is_whole(const struct surveyed_path *surveyed, enum file_kind kind)
{
    return surveyed->kind == kind && !surveyed->partial;
}

static bool is_named_writable(const GArray *paths, const char *path)
{
    for (size_t i = 0; i < paths->len; i++) {
        const struct surveyed_path *surveyed = &g_array_index(paths, struct surveyed_path, i);
        if (surveyed->access == ACCESS_WRITE && !surveyed->partial &&
            g_str_equal(surveyed->path, path))
            return true;
    }
    return false;
}

/* Hooks and config live where a ".git" file points, and for a linked worktree one step further. */
static bool find_git_folders(GArray *paths, const char *root, const char *file, GError **error)
{
    g_autofree char *pointer = git_read_pointer(file, "gitdir:");
    if (!pointer)
        return true;
    size_t before = paths->len;
    const struct surveyed_path *found =
        find(paths, root, pointer, ACCESS_READ, ORIGIN_PROTECTED, error);
    if (!found || !is_whole(found, FILE_FOLDER))
        return found;
    g_autofree char *common_file = g_build_path("/", found->path, "commondir", NULL);
    g_autofree char *common = git_read_pointer(common_file, "");
    if (!common)
        return true;
    found = find(paths, found->path, common, ACCESS_READ, ORIGIN_PROTECTED, error);
    /* Whoever grants the main repository means its worktrees' indexes too. */
    if (found && is_named_writable(paths, found->path))
        g_array_set_size(paths, before);
    return found;
}

static bool find_protected(GArray *paths, const char *root, GError **error)
{
    for (const char *const *name = PROFILE_PROTECTED_NAMES; *name; name++) {
        const struct surveyed_path *found =
            find(paths, root, *name, ACCESS_READ, ORIGIN_PROTECTED, error);
        if (!found)
            return false;
        if (g_str_equal(*name, ".git") && is_whole(found, FILE_OTHER) &&
            !find_git_folders(paths, root, found->path, error))
            return false;
    }
    return true;
}

static bool is_optional_setting(const struct dirent *entry)
{
    return g_str_equal(entry->d_name, SETTINGS_SCRIPTS) ||
           g_str_has_suffix(entry->d_name, SETTINGS_PROFILE_SUFFIX);
}

static bool may_be_symlink(const struct dirent *entry)
{
    return entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
}

static bool find_listed(GArray *paths, const char *folder, bool (*wanted)(const struct dirent *),
                        GError **error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == EACCES || errno == ENOENT ||
               error_set_errno(error, "cannot list %s", folder);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        if (wanted(entry) && !g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            ok = find(paths, folder, entry->d_name, ACCESS_READ, ORIGIN_PROTECTED, error);
    }
    closedir(entries);
    return ok;
}

/* Even in a home that no grant reaches, a setting may be a symlink to a place that one does. */
static bool find_settings(GArray *paths, const char *home, GError **error)
{
    static const char *const names[] = { SETTINGS_NAMES };
    struct surveyed_path *found = find(paths, "/", home, ACCESS_READ, ORIGIN_PROTECTED, error);
    if (!found)
        return false;
    if (!is_whole(found, FILE_FOLDER)) {
        /* No grant opens a missing home, for it could be made with settings in it. */
        found->partial |= found->kind == FILE_MISSING;
        return true;
    }
    const char *real = found->path;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        found = find(paths, real, names[i], ACCESS_READ, ORIGIN_PROTECTED, error);
        if (!found)
            return false;
        if (g_str_equal(names[i], SETTINGS_RULES) && is_whole(found, FILE_FOLDER) &&
            !find_listed(paths, found->path, may_be_symlink, error))
            return false;
    }
    return find_listed(paths, real, is_optional_setting, error);
}

static bool find_real_root(GArray *paths, struct scan *scan, GError **error)
{
    const struct surveyed_path *root =
        find(paths, "/", scan->root, ACCESS_READ, ORIGIN_GLOB, error);
    if (!root)
        return false;
    scan->real_root = g_canonicalize_filename(root->destination, "/");
    g_array_set_size(paths, paths->len - 1);
    return true;
}

static bool find_matches(struct survey *survey, struct scan *scan, GError **error)
{
    if (!find_real_root(survey->paths, scan, error) || !scan_run(scan, error))
        return false;
    for (size_t i = 0; i < scan->matches->len; i++) {
        g_autofree char *path = g_build_path("/", scan->root, scan->matches->pdata[i], NULL);
        if (!find(survey->paths, "/", path, ACCESS_DENY, ORIGIN_GLOB, error))
            return false;
    }
    return true;
}

/* Globs that start from the same folder share one scan. */
static struct scan *scan_from(GPtrArray *scans, const char *root, unsigned max_depth)
{
    for (size_t i = 0; i < scans->len; i++) {
        struct scan *scan = scans->pdata[i];
        if (g_str_equal(scan->root, root))
            return scan;
    }
    g_ptr_array_add(scans, scan_new(root, max_depth));
    return scans->pdata[scans->len - 1];
}

static bool find_named(struct survey *survey, const struct profile *profile, GError **error)
{
    GArray *paths = survey->paths;
    if (profile->filesystem != FILESYSTEM_RESTRICTED)
        return find(paths, "/", "/", ACCESS_WRITE, ORIGIN_ENTRY, error);

    g_autoptr(GArray) rules = profile_rules(profile);
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (rule->glob) {
            struct scan *scan = scan_from(survey->scans, rule->path, profile->glob_scan_max_depth);
            g_ptr_array_add(scan->patterns, g_strdup(rule->glob));
        } else if (!find(paths, "/", rule->path, rule->access, ORIGIN_ENTRY, error)) {
            return false;
        }
    }
    bool writes = false;
    for (size_t i = 0, entries = paths->len; i < entries; i++) {
        const struct surveyed_path *root = &g_array_index(paths, struct surveyed_path, i);
        writes |= root->access == ACCESS_WRITE;
        if (root->access == ACCESS_WRITE && is_whole(root, FILE_FOLDER) &&
            !g_str_equal(root->path, "/") && !find_protected(paths, root->path, error))
            return false;
    }
    return !writes || !profile->settings_home ||
           find_settings(paths, profile->settings_home, error);
}

static bool run_scans(struct survey *survey, GError **error)
{
    for (size_t i = 0; i < survey->scans->len; i++) {
        if (!find_matches(survey, survey->scans->pdata[i], error))
            return false;
    }
    return true;
}

struct survey *survey_new(const struct profile *profile, GError **error)
{
    g_autoptr(survey) survey = g_new(struct survey, 1);
    survey->paths = surveyed_paths_new();
    survey->scans = g_ptr_array_new_with_free_func((GDestroyNotify)scan_free);
    survey->workspaces = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < profile->workspace_roots->len; i++)
        g_ptr_array_add(survey->workspaces,
                        survey_follow(profile->workspace_roots->pdata[i], NULL));
    if (!find_named(survey, profile, error) || !run_scans(survey, error))
        return NULL;
    return g_steal_pointer(&survey);
}

void survey_free(struct survey *survey)
{
    if (!survey)
        return;
    g_array_unref(survey->paths);
    g_ptr_array_unref(survey->scans);
    g_ptr_array_unref(survey->workspaces);
    g_free(survey);
}
