#include "check/settings/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "check/patterns.h"
#include "check/settings/document.h"
#include "harness/template.h"

#define WORKSPACE "workspace/"

enum {
    LINK_MAX_STEPS = 8
};

/* NULL unless it succeeds. A repository's settings cannot make these subcommands run anything. */
static const char *git_text(const tree *tree, const char *const *arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-c", "core.fsmonitor=", "-c", "core.quotePath=false",
                            NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *printed = NULL;
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(tree->project, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed,
                      &complaint, &status, error))
        return NULL;
    if (status == 0)
        return arena_text(tree->arena, g_steal_pointer(&printed));
    error_set(error, "%s", g_strstrip(complaint));
    return NULL;
}

const tree *tree_open(arena *arena, const char *folder, const char *revision, GError **error)
{
    tree made = { arena, folder, arena_text(arena, realpath(folder, NULL)),
                  .home = g_get_home_dir() };
    if (!made.project) {
        error_set_errno(error, "cannot open the folder %s", folder);
        return NULL;
    }
    if (!g_file_test(made.project, G_FILE_TEST_IS_DIR)) {
        error_set(error, "%s is a file; name the project's folder", folder);
        return NULL;
    }
    if (revision) {
        const char *commit = arena_printf(arena, "%s^{commit}", revision);
        made.revision = git_text(
            &made, (const char *[]){ "rev-parse", "--verify", "--end-of-options", commit, NULL },
            error);
        if (!made.revision) {
            g_prefix_error(error,
                           "--against: git does not know the commit '%s' in %s (a shallow "
                           "clone must fetch it first): ",
                           revision, folder);
            return NULL;
        }
        g_strchomp((char *)made.revision);
    }
    return arena_copy(arena, &made);
}

const char *tree_host_path(const tree *tree, const char *path)
{
    if (tree->moved_to && path_is_within(path, tree->moved_from))
        return arena_printf(tree->arena, "%s%s", tree->moved_to, path + strlen(tree->moved_from));
    const char *rest = strchrnul(path, '/');
    if (path_is_within(path, "workspace"))
        return arena_printf(tree->arena, "%s%s", tree->project, rest);
    return path_is_within(path, "home") ? arena_printf(tree->arena, "%s%s", tree->home, rest)
                                        : arena_printf(tree->arena, "/%s", path);
}

const char *tree_shown_path(const tree *tree, const char *path)
{
    if (!g_str_has_prefix(path, WORKSPACE))
        return tree_host_path(tree, path);
    const char *relative = path + strlen(WORKSPACE);
    return strcmp(tree->given, ".") == 0
               ? relative
               : arena_text(tree->arena, g_build_filename(tree->given, relative, NULL));
}

const char *tree_world_path(const tree *tree, const char *absolute)
{
    if (path_is_within(absolute, tree->project))
        return arena_printf(tree->arena, "workspace%s", absolute + strlen(tree->project));
    return strlen(tree->home) > 1 && path_is_within(absolute, tree->home)
               ? arena_printf(tree->arena, "home%s", absolute + strlen(tree->home))
               : NULL;
}

static char *replace_folder(char *taken, const char *folder, const char *placeholder)
{
    g_autofree char *text = taken;
    if (!strstr(text, folder))
        return g_steal_pointer(&text);
    g_autofree char *quoted = g_regex_escape_string(folder, -1);
    g_autofree char *pattern = g_strconcat("(?<![\\w.~*}-])", quoted, "(?![\\w.-])", NULL);
    return pattern_replace(pattern, text, placeholder);
}

char *tree_transplant(const char *text, const void *data)
{
    const tree *tree = data;
    char *moved = template_escape(text);
    /* In a rule, "/src" is the project's own folder of that name, even if the project is /src. */
    if (strchr(tree->project + 1, '/'))
        moved = replace_folder(moved, tree->project, "{workspace}");
    return strlen(tree->home) > 1 ? replace_folder(moved, tree->home, "{home}") : moved;
}

static bool refuse_link(const tree *tree, const char *path, GError **error)
{
    return error_set(error, "%s is a link that leads out of the project, so it was not read",
                     tree_shown_path(tree, path));
}

static const char *in_revision(const tree *tree, const char *path)
{
    return arena_printf(tree->arena, "./%s", path + strlen(WORKSPACE));
}

/* "MODE TYPE ID SIZE<tab>NAME", or "" if there is none. */
static const char *entry_of(const tree *tree, const char *path, GError **error)
{
    return git_text(
        tree,
        (const char *[]){ "ls-tree", "-l", tree->revision, "--", in_revision(tree, path), NULL },
        error);
}

static const char *blob_of(const tree *tree, const char *path, GError **error)
{
    const char *name = arena_printf(tree->arena, "%s:%s", tree->revision, in_revision(tree, path));
    return git_text(tree, (const char *[]){ "cat-file", "blob", name, NULL }, error);
}

/* Sets *entry for the file that the path leads to. git itself does not look through a link. */
static const char *follow_links(const tree *tree, const char *path, const char **entry,
                                GError **error)
{
    size_t steps = 0;
    for (size_t end = strlen(WORKSPACE);; end++) {
        end += strcspn(path + end, "/");
        const char *step = arena_text(tree->arena, g_strndup(path, end));
        if (!(*entry = entry_of(tree, step, error)))
            return NULL;
        if (!g_str_has_prefix(*entry, "120000")) {
            if (!**entry || !path[end])
                return path;
            continue;
        }
        const char *link = blob_of(tree, step, error);
        if (!link)
            return NULL;
        const char *joined = arena_printf(tree->arena, "%s/../%s%s", step, link, path + end);
        const char *led = arena_text(tree->arena, g_canonicalize_filename(joined, "/")) + 1;
        if (*link == '/' || !g_str_has_prefix(led, WORKSPACE) || ++steps > LINK_MAX_STEPS) {
            refuse_link(tree, path, error);
            return NULL;
        }
        path = led;
        end = strlen(WORKSPACE) - 1;
    }
}

static bool read_revision(const tree *tree, const char *path, struct tree_file *file,
                          GError **error)
{
    const char *entry, *led = follow_links(tree, path, &entry, error);
    g_autofree char *size =
        led ? pattern_group("^100\\d+ blob \\S+ +(?<size>\\d+)", "size", entry) : NULL;
    if (!size)
        return led != NULL;
    if (g_ascii_strtoull(size, NULL, 10) > DOCUMENT_MAX_BYTES)
        return error_set(error, "%s is larger than %d bytes in that revision",
                         tree_shown_path(tree, path), DOCUMENT_MAX_BYTES);
    file->text = blob_of(tree, led, error);
    /* With its final NUL, a text that was cut short at one is still seen not to be text. */
    file->size = file->text ? MIN(strlen(file->text) + 1, g_ascii_strtoull(size, NULL, 10)) : 0;
    file->is_executable = g_str_has_prefix(entry, "100755");
    return file->text != NULL;
}

bool tree_read(const tree *tree, const char *path, struct tree_file *file, GError **error)
{
    *file = (struct tree_file){ 0 };
    bool is_project = g_str_has_prefix(path, WORKSPACE);
    if (is_project && tree->revision)
        return read_revision(tree, path, file, error);
    const char *real = arena_text(tree->arena, realpath(tree_host_path(tree, path), NULL));
    struct stat status;
    if (!real || stat(real, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               error_set_errno(error, "cannot read %s", tree_shown_path(tree, path));
    if (is_project && !path_is_within(real, tree->project))
        return refuse_link(tree, path, error);
    if (!S_ISREG(status.st_mode))
        return true;
    GString *text = file_read_bounded(real, DOCUMENT_MAX_BYTES, error);
    if (!text)
        return false;
    *file = (struct tree_file){ .size = text->len, .is_executable = status.st_mode & S_IXUSR };
    file->text = arena_text(tree->arena, g_string_free(text, FALSE));
    return true;
}

static void list_revision(const tree *tree, const char *folder, GPtrArray *paths)
{
    const char *entry, *led = follow_links(tree, folder, &entry, NULL);
    const char *inside = led ? arena_printf(tree->arena, "%s/", led) : NULL;
    const char *printed = inside ? entry_of(tree, inside, NULL) : NULL;
    g_auto(GStrv) lines = g_strsplit(printed ? printed : "", "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        g_autofree char *name = g_path_get_basename(strchrnul(*line, '\t') + 1);
        g_ptr_array_add(paths, (char *)arena_printf(tree->arena, "%s/%s%s", folder, name,
                                                    g_str_has_prefix(*line, "040") ? "/" : ""));
    }
}

GPtrArray *tree_list(const tree *tree, const char *folder)
{
    GPtrArray *paths = arena_list(tree->arena);
    if (tree->revision && g_str_has_prefix(folder, WORKSPACE)) {
        list_revision(tree, folder, paths);
        return paths;
    }
    const char *host = tree_host_path(tree, folder);
    g_autoptr(GPtrArray) names = file_list(host, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *entry = g_build_filename(host, name, NULL);
        bool is_folder = g_file_test(entry, G_FILE_TEST_IS_DIR);
        if (g_utf8_validate(name, -1, NULL))
            g_ptr_array_add(paths, (char *)arena_printf(tree->arena, "%s/%s%s", folder, name,
                                                        is_folder ? "/" : ""));
    }
    return paths;
}

bool tree_ignores(const tree *tree, const char *path)
{
    return git_text(tree, (const char *[]){ "check-ignore", "--", in_revision(tree, path), NULL },
                    NULL) != NULL;
}

bool tree_tracks(const tree *tree, const char *path)
{
    return git_text(tree,
                    (const char *[]){ "ls-files", "--error-unmatch", "--", in_revision(tree, path),
                                      NULL },
                    NULL) != NULL;
}
