#include "core/gate/program.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MAX_LINKS = 40
};

static GPtrArray *writable_roots(const struct profile *profile)
{
    return profile->filesystem == FILESYSTEM_RESTRICTED ? profile_writable_roots(profile)
                                                        : g_ptr_array_ref(profile->workspace_roots);
}

static bool is_within_any(const char *path, const GPtrArray *roots)
{
    for (size_t i = 0; i < roots->len; i++) {
        if (path_is_within(path, roots->pdata[i]))
            return true;
    }
    return false;
}

/* Resolves as the kernel does. Whoever can write one of the folders on the way chooses the end. */
static bool leads_through(const char *path, const GPtrArray *roots)
{
    g_autoptr(GString) rest = g_string_new(path);
    g_autoptr(GString) reached = g_string_new(NULL);
    unsigned links = 0;
    for (size_t at = 0; at < rest->len;) {
        size_t length = strcspn(rest->str + at, "/");
        g_autofree char *name = g_strndup(rest->str + at, length);
        at += length + 1;
        if (strcmp(name, "..") == 0 && reached->len > 0)
            g_string_truncate(reached, strrchr(reached->str, '/') - reached->str);
        if (g_str_has_prefix("..", name))
            continue;
        /* The links under /proc mean something else to the command than they do to us. */
        if (is_within_any(reached->len > 0 ? reached->str : "/", roots) ||
            strcmp(reached->str, "/proc") == 0)
            return true;
        size_t folder_length = reached->len;
        g_string_append(g_string_append_c(reached, '/'), name);
        /* g_file_read_link would word an error for each name that is no link. */
        char target[PATH_MAX];
        ssize_t size = readlink(reached->str, target, sizeof target - 1);
        if (size < 0)
            continue;
        target[size] = '\0';
        if (++links > MAX_LINKS)
            return true;
        g_string_truncate(reached, target[0] == '/' ? 0 : folder_length);
        g_string_erase(rest, 0, (gssize)at - 1);
        g_string_prepend(rest, target);
        at = 0;
    }
    return is_within_any(reached->str, roots);
}

static bool leads_through_written(const char *path, const GPtrArray *written)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < written->len; i++) {
        char *real = realpath(written->pdata[i], NULL);
        g_ptr_array_add(roots, real ? real : g_strdup(written->pdata[i]));
    }
    return leads_through(path, roots);
}

bool program_is_replaceable(const struct profile *profile, const char *program, const char *cwd)
{
    g_autoptr(GPtrArray) roots = writable_roots(profile);
    g_autofree char *path = g_strconcat(program[0] == '/' ? "" : cwd, "/", program, NULL);
    return leads_through_written(path, roots);
}

bool program_is_planted(const struct profile *profile, const char *name, const char *search_path,
                        const char *cwd)
{
    g_autoptr(GPtrArray) roots = writable_roots(profile);
    g_autofree char *folders = g_strdup(search_path);
    bool is_found = false;
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        if (folder[0] != '/' && !cwd)
            return true;
        /* A login profile may put a later folder first, so a writable one counts anywhere. */
        if (is_found && folder[0] == '/' && !is_within_any(folder, roots))
            continue;
        g_autofree char *path =
            g_strconcat(folder[0] == '/' ? "" : cwd, "/", folder, "/", name, NULL);
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        if (leads_through_written(path, roots))
            return true;
        is_found |= S_ISREG(status.st_mode) && (status.st_mode & S_IXOTH);
    }
    return false;
}
