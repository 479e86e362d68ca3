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
#include "harness/version.h"
#include "harness/world/program.h"

/* This platform, in npm's words. */
#ifdef __APPLE__
#define NPM_OS "darwin"
#else
#define NPM_OS "linux"
#endif
#if defined(__x86_64__)
#define NPM_CPU "x64"
#elif defined(__aarch64__)
#define NPM_CPU "arm64"
#else
#define NPM_CPU "riscv64"
#endif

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

/* With no prefix, npm would obey the .npmrc of the folder that is checked, which may be a
 * stranger's. */
static json_t *view(const char *release, const char *field, GError **error)
{
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "permatrix", NULL);
    g_autofree char *output = run_npm((const char *const[]){ "npm", "view", "--json", "--prefix",
                                                             cache, "--", release, field, NULL },
                                      error);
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
    /* npm lists them in the registry's order. */
    const char *highest = NULL;
    for (size_t i = 0; i < json_array_size(versions); i++) {
        const char *each = json_string_value(json_array_get(versions, i));
        if (each && (!highest || version_compare(each, highest) > 0))
            highest = each;
    }
    return g_strdup(highest);
}

json_t *install_list_versions(const char *package, GError **error)
{
    return view(package, "versions", error);
}

struct release {
    const char *package, *version;
    const char *name; /* PACKAGE@VERSION */
    const char *const *binaries;
};

static json_t *read_manifest(const char *folder, const char *package)
{
    g_autofree char *path = g_build_filename(folder, "node_modules", package, "package.json", NULL);
    return json_load_file(path, 0, NULL);
}

/* A manifest's `os` or `cpu`: the names that are wanted, or with "!" those that are not. */
static bool rules_out(const json_t *names, const char *own)
{
    bool wants_another = false;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i)) ?: "";
        bool negated = *name == '!';
        if (strcmp(name + negated, own) == 0)
            return negated;
        wants_another |= !negated;
    }
    return wants_another;
}

/*
 * npm 9 installs the package for musl beside the one for glibc, and npm 7 those for every platform.
 * Not all for musl say so in their manifest.
 */
static bool is_foreign(const char *folder, const char *package)
{
    g_autoptr(json_t) manifest = read_manifest(folder, package);
    return g_regex_match_simple("(-|linux)musl\\b", package, 0, 0) ||
           rules_out(json_object_get(manifest, "os"), NPM_OS) ||
           rules_out(json_object_get(manifest, "cpu"), NPM_CPU);
}

static bool is_in_foreign_package(const char *folder, const char *path)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("\\A/node_modules/((?:@[^/]+/)?[^/]+)", path + strlen(folder), 0, 0);
    return g_strv_length(parts) > 1 && is_foreign(folder, parts[1]);
}

static char *find_binary(const char *folder, const char *const *binaries)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *next = folder; *next; next++)
        g_string_append_printf(escaped, strchr("*?[\\", *next) ? "\\%c" : "%c", *next);
    char *found = NULL;
    for (size_t i = 0; binaries[i] && !found; i++) {
        g_autofree char *pattern = g_build_filename(escaped->str, binaries[i], NULL);
        glob_t matches = { 0 };
        glob(pattern, 0, NULL, &matches);
        for (size_t m = 0; m < matches.gl_pathc && !found; m++) {
            if (!is_in_foreign_package(folder, matches.gl_pathv[m]))
                found = g_strdup(matches.gl_pathv[m]);
        }
        globfree(&matches);
    }
    return found;
}

/*
 * A release's programs for each platform are optional dependencies of the same version. npm reports
 * success when it could not fetch one.
 */
static bool lacks_platform_package(const char *folder, const struct release *release)
{
    g_autoptr(json_t) manifest = read_manifest(folder, release->package);
    bool has_some = false;
    const char *name;
    json_t *wanted;
    json_object_foreach (json_object_get(manifest, "optionalDependencies"), name, wanted) {
        if (!strstr(json_string_value(wanted) ?: "", release->version) ||
            !g_regex_match_simple("-(x64|arm64)\\b", name, 0, 0))
            continue;
        has_some = true;
        g_autofree char *path = g_build_filename(folder, "node_modules", name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !is_foreign(folder, name))
            return false;
    }
    return has_some;
}

static bool is_whole(const char *folder, const struct release *release)
{
    return g_file_test(folder, G_FILE_TEST_IS_DIR) && !lacks_platform_package(folder, release);
}

/* The lowest version that a range such as "^20.19 || >=22" admits. NULL if it sets no such limit.
 */
static char *lowest_of(const char *range)
{
    g_autoptr(GRegex) bound = g_regex_new("\\A\\s*[>=^~]*\\s*v?(\\d+(\\.\\d+)*)", 0, 0, NULL);
    g_auto(GStrv) choices = g_strsplit(range, "||", -1);
    g_autofree char *lowest = NULL;
    for (char **choice = choices; *choice; choice++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(bound, *choice, 0, &match))
            return NULL;
        g_autofree char *version = g_match_info_fetch(match, 1);
        if (!lowest || version_compare(version, lowest) < 0) {
            g_free(lowest);
            lowest = g_steal_pointer(&version);
        }
    }
    return g_steal_pointer(&lowest);
}

/* npm only warns of `engines`. They do not bind a release whose program is native. */
static bool check_node(const char *folder, const struct release *release, GError **error)
{
    g_autoptr(json_t) manifest = read_manifest(folder, release->package);
    g_autofree char *needed =
        lowest_of(json_get_string(json_object_get(manifest, "engines"), "node") ?: "");
    g_autofree char *program = find_binary(folder, release->binaries);
    g_autofree char *interpreter = program ? program_interpreter(program) : NULL;
    if (!needed || g_strcmp0(interpreter, "node") != 0)
        return true;
    g_autofree char *printed = NULL;
    g_spawn_command_line_sync("node --version", &printed, NULL, NULL, NULL);
    const char *present = printed && *printed == 'v' ? g_strchomp(printed + 1) : NULL;
    return (present && version_compare(present, needed) >= 0) ||
           error_set(error,
                     "%s needs Node %s or later, and PATH has %s; install a newer one, from "
                     "nodejs.org or conda-forge, and put its bin folder first on PATH",
                     release->name, needed, present ?: "none");
}

/* Appears under its name only when it is whole. */
static bool install_into(const char *folder, const struct release *release, GError **error)
{
    g_autofree char *cache = g_path_get_dirname(folder);
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    auto_fd lock = g_mkdir_with_parents(cache, 0755) == 0 ? open(cache, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0 || flock(lock, LOCK_EX) != 0)
        return error_set_errno(error, "cannot use the cache %s", cache);
    if (is_whole(folder, release))
        return true;
    if (!file_remove_tree(partial, error))
        return false;
    install_remove(release->package, release->version);

    fprintf(stderr, "Installing %s into %s\n", release->name, folder);
    g_autofree char *output =
        run_npm((const char *const[]){ "npm", "install", "--ignore-scripts", "--no-audit",
                                       "--no-fund", "--include=optional", "--prefix", partial, "--",
                                       release->name, NULL },
                error);
    /* Under too old a Node, npm leaves out the optional packages that need a newer one. */
    if (output && check_node(partial, release, error) &&
        (!lacks_platform_package(partial, release) ||
         error_set(error,
                   "npm installed %s without its package for this platform; check that your "
                   "registry has one, and try again",
                   release->name)) &&
        (rename(partial, folder) == 0 || error_set_errno(error, "cannot keep %s", folder)))
        return true;
    file_remove_tree(partial, NULL);
    return false;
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
    g_autofree char *name = g_strconcat(package, "@", version, NULL);
    const struct release release = { package, version, name, binaries };
    g_autofree char *folder = folder_of(package, version);
    if (!(is_whole(folder, &release) ? check_node : install_into)(folder, &release, error))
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
