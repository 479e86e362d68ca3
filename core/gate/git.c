#include "core/gate/git.h"

#include <string.h>

#include "base/file.h"
#include "core/shell/wrappers.h"
#include "sandbox/git/repository.h"
#include "sandbox/survey.h"

struct search {
    const struct profile *profile;
    GPtrArray *roots;
    bool found;
};

/* The profile compares paths as they were written, and its roots may be symlinks. */
static void note_if_writable(const char *path, enum git_reliance reliance, void *data)
{
    struct search *search = data;
    if (reliance != GIT_OBEYS || search->found)
        return;
    g_autofree char *real = survey_follow(path, NULL);
    for (size_t i = 0; i < search->roots->len; i++) {
        g_autofree char *root = survey_follow(search->roots->pdata[i], NULL);
        if (!path_is_within(real, root))
            continue;
        g_autofree char *written =
            g_build_path("/", search->roots->pdata[i], real + strlen(root), NULL);
        search->found |= profile_access(search->profile, written) == ACCESS_WRITE;
    }
}

static void enter(char **folder, const char *path)
{
    g_autofree char *joined = g_build_path("/", *path == '/' ? "/" : *folder, path, NULL);
    g_free(*folder);
    *folder = survey_follow(joined, NULL);
}

/* Where git starts to look for a repository. */
static char *starting_folder(const char *const *argv, const char *cwd)
{
    static const char GIT_DIR[] = "--git-dir=";
    char *folder = survey_follow(cwd, NULL);
    const char *named = ".";
    for (size_t i = 1, end = shell_git_subcommand(argv); i < end; i++) {
        if (g_str_equal(argv[i], "-C") && i + 1 < end)
            enter(&folder, argv[++i]);
        else if (g_str_equal(argv[i], "--git-dir") && i + 1 < end)
            named = argv[++i];
        else if (g_str_has_prefix(argv[i], GIT_DIR))
            named = argv[i] + strlen(GIT_DIR);
    }
    enter(&folder, named);
    return folder;
}

bool git_obeys_writable_file(const struct profile *profile, const char *const *argv,
                             const char *cwd)
{
    g_autoptr(GPtrArray) roots = profile_writable_roots(profile);
    if (roots->len == 0 || !cwd)
        return roots->len > 0;
    struct search search = { profile, roots, false };
    /* Git passes over a repository that it finds damaged, so those above count too. */
    g_autofree char *folder = starting_folder(argv, cwd);
    do
        git_visit(folder, GIT_FINDS, note_if_writable, &search);
    while (path_ascend(folder));
    return search.found;
}
