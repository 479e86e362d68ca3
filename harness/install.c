#include "harness/install.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    interrupted = number;
}

static void prepare_npm(void *data G_GNUC_UNUSED)
{
    umask(022); /* under root, a world runs as another user */
}

/* Returns what it printed. Ctrl-C ends npm alone, so that the caller can tidy up and stop. */
static char *run_npm(const char *const *argv, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *complaints = NULL;
    int status = 0;
    sighandler_t before = signal(SIGINT, note_interruption);
    bool ran = g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, prepare_npm, NULL,
                            &output, &complaints, &status, NULL);
    signal(SIGINT, before);
    if (interrupted)
        g_set_error_literal(error, PERMATRIX_ERROR, EINTR, "interrupted");
    else if (ran && status == 0)
        return g_steal_pointer(&output);
    else if (ran)
        error_set(error, "npm %s failed: %.400s", argv[1], g_strstrip(complaints));
    else
        error_set(error, "npm is needed to install a release; install it, or give --program");
    return NULL;
}

static json_t *view(const char *release, const char *field, GError **error)
{
    g_autofree char *output = run_npm(
        (const char *const[]){ "npm", "view", "--json", "--", release, field, NULL }, error);
    g_autoptr(json_t) value = output ? json_loads(output, JSON_DECODE_ANY, NULL) : NULL;
    if (json_is_string(value))
        return json_pack("[O]", value);
    if (json_is_string(json_array_get(value, 0)))
        return g_steal_pointer(&value);
    if (output)
        error_set(error, "npm knows no release %s", release);
    return NULL;
}

static bool is_exact(const char *version)
{
    return g_regex_match_simple("^\\d+\\.\\d+\\.\\d+([-+][0-9A-Za-z.+-]+)?\\z", version, 0, 0);
}

char *install_resolve(const char *package, const char *version, GError **error)
{
    if (is_exact(version))
        return g_strdup(version);
    g_autofree char *release = g_strconcat(package, "@", version, NULL);
    g_autoptr(json_t) versions = view(release, "version", error);
    return g_strdup(json_string_value(json_array_get(versions, json_array_size(versions) - 1)));
}

json_t *install_list_versions(const char *package, GError **error)
{
    return view(package, "versions", error);
}

/* Appears under its name only when it is whole. */
static bool install_into(const char *folder, const char *release, GError **error)
{
    g_autofree char *cache = g_path_get_dirname(folder);
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    auto_fd lock = g_mkdir_with_parents(cache, 0755) == 0 ? open(cache, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0 || flock(lock, LOCK_EX) != 0)
        return error_set_errno(error, "cannot use the cache %s", cache);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    if (!file_remove_tree(partial, error))
        return false;

    fprintf(stderr, "Installing %s into %s\n", release, folder);
    g_autofree char *output =
        run_npm((const char *const[]){ "npm", "install", "--ignore-scripts", "--no-audit",
                                       "--no-fund", "--prefix", partial, "--", release, NULL },
                error);
    if (output &&
        (rename(partial, folder) == 0 || error_set_errno(error, "cannot keep %s", folder)))
        return true;
    file_remove_tree(partial, NULL);
    return false;
}

static char *find_binary(const char *folder, const char *const *binaries)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *next = folder; *next; next++)
        g_string_append_printf(escaped, strchr("*?[\\", *next) ? "\\%c" : "%c", *next);
    char *found = NULL;
    for (size_t i = 0; binaries[i] && !found; i++) {
        g_autofree char *pattern = g_build_filename(escaped->str, binaries[i], NULL);
        glob_t matches;
        if (glob(pattern, 0, NULL, &matches) == 0)
            found = g_strdup(matches.gl_pathv[0]);
        globfree(&matches);
    }
    return found;
}

static char *folder_of(const char *package, const char *version)
{
    g_autofree char *name = g_strconcat(package + (package[0] == '@'), "@", version, NULL);
    return g_build_filename(g_get_user_cache_dir(), "permatrix", g_strdelimit(name, "/", '-'),
                            NULL);
}

bool install_is_cached(const char *package, const char *version)
{
    g_autofree char *folder = folder_of(package, version);
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

void install_remove(const char *package, const char *version)
{
    g_autofree char *folder = folder_of(package, version);
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    if (rename(folder, partial) == 0)
        file_remove_tree(partial, NULL);
}

char *install_release(const char *package, const char *version, const char *const *binaries,
                      GError **error)
{
    if (!is_exact(version)) {
        error_set(error, "'%s' is not a version such as 1.2.3", version);
        return NULL;
    }
    g_autofree char *release = g_strconcat(package, "@", version, NULL);
    g_autofree char *folder = folder_of(package, version);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR) && !install_into(folder, release, error))
        return NULL;
    char *found = find_binary(folder, binaries);
    if (!found)
        error_set(error, "%s holds no program where its description says; remove it and try again",
                  folder);
    return found;
}

char *install_cut_version(char *name)
{
    char *at = strrchr(name, '@');
    if (!at || strchr(at, '/') || g_str_has_suffix(at, ".toml"))
        return NULL;
    *at = '\0';
    return g_strdup(at + 1);
}
