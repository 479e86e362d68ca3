#include "sandbox/survey.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "sandbox/scan.h"

enum {
    MAX_SYMLINKS = 40,
    MAX_POINTER_BYTES = 1 << 20 /* as in git */
};

void waypoint_clear(void *data)
{
    struct waypoint *waypoint = data;
    g_free(waypoint->path);
    g_free(waypoint->target);
}

static void finding_clear(void *data)
{
    struct finding *finding = data;
    g_free(finding->written);
    g_free(finding->path);
    g_array_unref(finding->waypoints);
}

static void add_waypoint(struct finding *finding, const char *path, const char *target)
{
    struct waypoint waypoint = { g_strdup(path), g_strdup(target) };
    g_array_append_val(finding->waypoints, waypoint);
}

static bool is_placeholder(const char *path, const struct stat *status)
{
    if (!S_ISDIR(status->st_mode) || (status->st_mode & 01777) != PLACEHOLDER_MODE)
        return false;
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return !folder || !g_dir_read_name(folder);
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

static bool follow_symlink(struct walk *walk, struct finding *finding, GError **error)
{
    g_autofree char *target = g_file_read_link(walk->real->str, error);
    if (!target)
        return false;
    add_waypoint(finding, walk->real->str, target);
    drop_last_component(walk->real);
    if (*target == '/')
        g_string_truncate(walk->real, 0);
    if (walk->rest->len > 0)
        g_string_prepend_c(walk->rest, '/');
    g_string_prepend(walk->rest, target);
    return true;
}

/* Looks at the component that has just been added to walk->real. */
static bool examine(struct walk *walk, struct finding *finding, GError **error)
{
    struct stat status;
    bool exists = lstat(walk->real->str, &status) == 0;
    if (!exists && errno != ENOENT && errno != EACCES)
        return error_set_errno(error, "cannot examine %s", walk->real->str);
    if (exists && S_ISLNK(status.st_mode) && ++walk->symlinks <= MAX_SYMLINKS)
        return follow_symlink(walk, finding, error);

    finding->partial = walk->rest->len > 0;
    walk->ended = true;
    if (!exists && errno == EACCES) {
        drop_last_component(walk->real);
        finding->partial = true;
    } else if (!exists || is_placeholder(walk->real->str, &status)) {
        finding->kind = FILE_MISSING;
    } else if (!S_ISDIR(status.st_mode)) {
        finding->kind = FILE_OTHER;
        finding->partial |= S_ISLNK(status.st_mode);
    } else if (!is_closed_to_confined_root(&status)) {
        finding->partial = walk->ended = false;
    }
    return true;
}

/* Follows path from a real folder as the kernel would, and appends what it finds. */
static struct finding *find(GArray *findings, const char *folder, const char *path,
                            enum path_access access, enum rule_origin origin, GError **error)
{
    if (*path == '/')
        folder = "/";
    g_autoptr(GString) real = g_string_new(g_str_equal(folder, "/") ? "" : folder);
    g_autoptr(GString) rest = g_string_new(path);
    struct walk walk = { .real = real, .rest = rest };
    struct finding finding = {
        .written = g_build_path("/", folder, path, NULL),
        .kind = FILE_FOLDER,
        .access = access,
        .origin = origin,
        .waypoints = g_array_new(false, false, sizeof(struct waypoint)),
    };
    g_array_set_clear_func(finding.waypoints, waypoint_clear);

    while (rest->len > 0 && !walk.ended) {
        size_t length = strcspn(rest->str, "/");
        g_autofree char *name = g_strndup(rest->str, length);
        g_string_erase(rest, 0, (gssize)(length + strspn(rest->str + length, "/")));
        if (g_str_equal(name, "..") && real->len > 0) {
            add_waypoint(&finding, real->str, NULL);
            drop_last_component(real);
        } else if (*name && !g_str_equal(name, ".") && !g_str_equal(name, "..")) {
            g_string_append(g_string_append_c(real, '/'), name);
            if (!examine(&walk, &finding, error)) {
                finding_clear(&finding);
                return NULL;
            }
        }
    }
    finding.path = g_strdup(real->len > 0 ? real->str : "/");
    g_array_append_val(findings, finding);
    return &g_array_index(findings, struct finding, findings->len - 1);
}

static bool is_whole(const struct finding *finding, enum file_kind kind)
{
    return finding->kind == kind && !finding->partial;
}

/* The path that one of git's one-line files holds after a prefix, or NULL. */
static char *read_pointer(const char *path, const char *prefix)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(GString) text = file_read_bounded(path, MAX_POINTER_BYTES, NULL);
    const char *line = text ? file_skip_bom(g_strstrip(text->str)) : NULL;
    if (!line || !g_str_has_prefix(line, prefix) || !line[strlen(prefix)])
        return NULL;
    return g_strchug(g_strdup(line + strlen(prefix)));
}

static bool is_named_writable(const GArray *findings, const char *path)
{
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        if (finding->access == ACCESS_WRITE && !finding->partial &&
            g_str_equal(finding->path, path))
            return true;
    }
    return false;
}

/* Hooks and config live where a ".git" file points, and for a linked worktree one step further. */
static bool find_git_folders(GArray *findings, const char *root, const char *file, GError **error)
{
    g_autofree char *pointer = read_pointer(file, "gitdir:");
    if (!pointer)
        return true;
    size_t before = findings->len;
    const struct finding *found =
        find(findings, root, pointer, ACCESS_READ, ORIGIN_PROTECTED, error);
    if (!found || !is_whole(found, FILE_FOLDER))
        return found;
    g_autofree char *common_file = g_build_path("/", found->path, "commondir", NULL);
    g_autofree char *common = read_pointer(common_file, "");
    if (!common)
        return true;
    found = find(findings, found->path, common, ACCESS_READ, ORIGIN_PROTECTED, error);
    /* Whoever grants the main repository means its worktrees' indexes too. */
    if (found && is_named_writable(findings, found->path))
        g_array_set_size(findings, before);
    return found;
}

static bool find_protected(GArray *findings, const char *root, GError **error)
{
    for (const char *const *name = PROFILE_PROTECTED_NAMES; *name; name++) {
        const struct finding *found =
            find(findings, root, *name, ACCESS_READ, ORIGIN_PROTECTED, error);
        if (!found)
            return false;
        if (g_str_equal(*name, ".git") && is_whole(found, FILE_OTHER) &&
            !find_git_folders(findings, root, found->path, error))
            return false;
    }
    return true;
}

static bool find_matches(GArray *findings, const char *folder, const GPtrArray *patterns,
                         unsigned max_depth, GError **error)
{
    g_autoptr(GPtrArray) matches = scan_folder(folder, patterns, max_depth, error);
    if (!matches)
        return false;
    for (size_t i = 0; i < matches->len; i++) {
        g_autofree char *path = g_build_path("/", folder, matches->pdata[i], NULL);
        const struct finding *found = find(findings, "/", path, ACCESS_DENY, ORIGIN_GLOB, error);
        if (!found)
            return false;
        /* A link to /dev/null is a common way to switch a file off, and hides nothing. */
        if (g_str_equal(found->path, "/dev/null"))
            g_array_set_size(findings, findings->len - 1);
    }
    return true;
}

/* Globs that start from the same folder share one scan. */
static bool find_globs(GArray *findings, const GArray *rules, unsigned max_depth, GError **error)
{
    g_autoptr(GHashTable) by_folder =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (!rule->glob)
            continue;
        if (!g_hash_table_contains(by_folder, rule->path))
            g_hash_table_insert(by_folder, rule->path, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_folder, rule->path), rule->glob);
    }
    GHashTableIter each;
    void *folder, *patterns;
    g_hash_table_iter_init(&each, by_folder);
    while (g_hash_table_iter_next(&each, &folder, &patterns)) {
        if (!find_matches(findings, folder, patterns, max_depth, error))
            return false;
    }
    return true;
}

GArray *survey_profile(const struct profile *profile, GError **error)
{
    g_autoptr(GArray) findings = g_array_new(false, false, sizeof(struct finding));
    g_array_set_clear_func(findings, finding_clear);
    if (profile->filesystem != FILESYSTEM_RESTRICTED) {
        find(findings, "/", "/", ACCESS_WRITE, ORIGIN_ENTRY, NULL);
        return g_steal_pointer(&findings);
    }

    g_autoptr(GArray) rules = profile_rules(profile);
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (!rule->glob && !find(findings, "/", rule->path, rule->access, ORIGIN_ENTRY, error))
            return NULL;
    }
    for (size_t i = 0, entries = findings->len; i < entries; i++) {
        const struct finding *root = &g_array_index(findings, struct finding, i);
        if (root->access == ACCESS_WRITE && is_whole(root, FILE_FOLDER) &&
            !g_str_equal(root->path, "/") && !find_protected(findings, root->path, error))
            return NULL;
    }
    if (!find_globs(findings, rules, profile->glob_scan_max_depth, error))
        return NULL;
    return g_steal_pointer(&findings);
}
