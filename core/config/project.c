#include "core/config/project.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

struct project {
    const char *root;          /* the nearest folder with a marker, or else the working directory */
    const char *main_checkout; /* of the git repository, or NULL */
};

static bool has(const char *folder, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, test);
}

/* A sandbox leaves an empty .git in a folder while it runs, which makes no repository. */
static bool has_marker(const char *folder, const char *marker)
{
    if (g_str_equal(marker, ".git") && has(folder, marker, G_FILE_TEST_IS_DIR))
        return has(folder, ".git/HEAD", G_FILE_TEST_EXISTS);
    return has(folder, marker, G_FILE_TEST_EXISTS);
}

static const char *find_upwards(config *config, const char *const *markers)
{
    for (const char *folder = config->cwd;; folder = store_path(config, "..", folder)) {
        for (const char *const *marker = markers; *marker; marker++) {
            if (has_marker(folder, *marker))
                return folder;
        }
        if (g_str_equal(folder, "/"))
            return NULL;
    }
}

/* The path that one of git's one-line files names, or NULL. */
static const char *read_pointer(config *config, const char *folder, const char *name,
                                const char *prefix)
{
    if (!has(folder, name, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(GString) text = file_read_bounded(store_path(config, name, folder), PATH_MAX, NULL);
    if (!text || !g_str_has_prefix(text->str, prefix))
        return NULL;
    return store_path(config, g_strstrip(text->str + strlen(prefix)), folder);
}

/*
 * Any folder can claim to be a worktree of a trusted repository, so the claim counts only if that
 * repository's own records point back at it.
 */
static const char *find_main_checkout(config *config, const char *checkout)
{
    if (!checkout || has(checkout, ".git", G_FILE_TEST_IS_DIR))
        return checkout;
    const char *records = read_pointer(config, checkout, ".git", "gitdir:");
    if (!records || !g_str_has_suffix(store_path(config, "..", records), "/.git/worktrees"))
        return NULL;
    const char *back = read_pointer(config, records, "gitdir", "");
    if (!back || !file_is_same(store_path(config, "..", back), checkout))
        return NULL;
    return store_path(config, "../../..", records);
}

static struct project find_project(config *config)
{
    const json_t *listed = json_object_get(config->store->merged, "project_root_markers");
    g_auto(GStrv) markers = json_to_strv(listed);
    const char *checkout = find_upwards(config, KEYS(".git"));
    const char *root = listed ? find_upwards(config, (const char *const *)markers) : checkout;
    return (struct project){ root ? root : config->cwd, find_main_checkout(config, checkout) };
}

/* What [projects] says of exactly this folder: by its real path, or else as it is spelled. */
static enum project_trust trust_of(config *config, const char *folder, struct config_origin *origin)
{
    if (!folder || !json_object_get(config->store->merged, "projects"))
        return TRUST_UNDECIDED;
    char real[PATH_MAX];
    const char *spellings[] = { realpath(folder, real) ? real : folder, folder };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        const char *const *keys = KEYS("projects", spellings[i], "trust_level");
        const char *level = json_string_value(store_lookup(config->store->merged, keys));
        if (level) {
            *origin = store_origin(config, keys);
            return g_str_equal(level, "trusted") ? TRUST_TRUSTED : TRUST_UNTRUSTED;
        }
    }
    return TRUST_UNDECIDED;
}

static bool is_trusted(config *config, const struct project *project, const char *folder)
{
    const char *nearest_first[] = { folder, project->root, project->main_checkout };
    enum project_trust trust = TRUST_UNDECIDED;
    struct config_origin origin;
    for (size_t i = 0; trust == TRUST_UNDECIDED && i < G_N_ELEMENTS(nearest_first); i++)
        trust = trust_of(config, nearest_first[i], &origin);
    return trust == TRUST_TRUSTED;
}

static bool holds_settings(const char *folder)
{
    return has(folder, "config.toml", G_FILE_TEST_EXISTS) ||
           has(folder, "hooks.json", G_FILE_TEST_EXISTS) ||
           has(folder, "rules", G_FILE_TEST_EXISTS);
}

GPtrArray *project_trusted_folders(config *config)
{
    GPtrArray *folders = g_ptr_array_new();
    struct project project = find_project(config);
    for (const char *folder = config->cwd;; folder = store_path(config, "..", folder)) {
        const char *settings = store_path(config, ".codex", folder);
        if (holds_settings(settings) && !file_is_same(settings, config->home)) {
            if (is_trusted(config, &project, folder))
                g_ptr_array_insert(folders, 0, (char *)settings);
            else
                store_warn(config, (struct config_origin){ settings, 0 },
                           "its settings, rules and hooks are ignored until [projects.\"%s\"] has "
                           "trust_level = \"trusted\" in %s/config.toml",
                           folder, config->home);
        }
        if (g_str_equal(folder, project.root))
            return folders;
    }
}

/* Keys are compared as text, so one that names the folder in another way decides nothing. */
static void warn_of_misspelled_entries(config *config, const char *folder)
{
    const char *path;
    json_t *entry;
    struct config_origin unused;
    if (trust_of(config, folder, &unused) != TRUST_UNDECIDED)
        return;
    json_object_foreach (json_object_get(config->store->merged, "projects"), path, entry) {
        const char *meant = store_path(config, path, "/");
        /* Only distrust is worth a look at the disk: people have hundreds of trusted folders. */
        bool distrusts = g_strcmp0(json_get_string(entry, "trust_level"), "untrusted") == 0;
        if (!g_str_equal(path, folder) &&
            (g_str_equal(meant, folder) || (distrusts && file_is_same(meant, folder))))
            store_warn(config, store_origin(config, KEYS("projects", path)),
                       "this entry has no effect; write its path exactly as \"%s\"", folder);
    }
}

void project_settle_trust(config *config)
{
    struct config_origin *origin = &config->origins.trust;
    *origin = ORIGIN_DEFAULT;
    config->trust = trust_of(config, config->cwd, origin);
    if (config->trust != TRUST_UNDECIDED || !json_object_get(config->store->merged, "projects"))
        return;
    struct project project = find_project(config);
    warn_of_misspelled_entries(config, config->cwd);
    if (!g_str_equal(project.root, config->cwd))
        warn_of_misspelled_entries(config, project.root);

    /* Codex asks only the main checkout here, and so overlooks a distrusted worktree's root. */
    config->trust = trust_of(config, project.root, origin);
    if (config->trust == TRUST_UNTRUSTED)
        return;
    *origin = ORIGIN_DEFAULT;
    config->trust = trust_of(config, project.main_checkout, origin);
}
