#include "harness/world/fixture.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/toml.h"

/* Long past, so that a later write shows in a file's times however coarse the clock is. */
static const struct timespec laid_times[2] = { { .tv_sec = 1000000000 }, { .tv_sec = 1000000000 } };

static char *text_of(const json_t *content)
{
    const json_t *as_toml = json_object_get(content, "toml");
    const json_t *as_json = json_object_get(content, "json");
    if (as_toml || as_json)
        return as_toml ? toml_format(as_toml) : json_dumps(as_json, JSON_INDENT(2));
    const char *text =
        json_is_string(content) ? json_string_value(content) : json_get_string(content, "text");
    return g_strdup(text ? text : "");
}

static bool lay_one(const char *path, const json_t *content, GError **error)
{
    bool is_folder = json_is_true(json_object_get(content, "folder"));
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return error_set_errno(error, "cannot create %s", folder);
    if (is_folder)
        return true;

    g_autofree char *text = text_of(content);
    int mode = json_is_true(json_object_get(content, "executable")) ? 0755 : 0644;
    return file_write(path, text, mode, error) &&
           (utimensat(AT_FDCWD, path, laid_times, 0) == 0 ||
            error_set_errno(error, "cannot set the times of %s", path));
}

static bool lay_link(const char *path, const char *destination, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return (g_mkdir_with_parents(folder, 0755) == 0 && symlink(destination, path) == 0) ||
           error_set_errno(error, "cannot link %s", path);
}

bool fixture_lay(const char *root, const json_t *files, GError **error)
{
    const char *name;
    json_t *content;
    /* Links come last, so that no file is written through one. */
    json_object_foreach ((json_t *)files, name, content) {
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (!json_is_true(json_object_get(content, "absent")) &&
            !json_object_get(content, "link") && !lay_one(path, content, error))
            return false;
    }
    json_object_foreach ((json_t *)files, name, content) {
        const char *destination = json_get_string(content, "link");
        if (!destination || json_is_true(json_object_get(content, "absent")))
            continue;
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (!lay_link(path, destination, error))
            return false;
    }
    return true;
}

bool fixture_clear(const char *folder, const char *const *kept, GError **error)
{
    g_autoptr(GPtrArray) names = file_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (!g_strv_contains(kept, names->pdata[i]) && !file_remove_tree(path, error))
            return false;
    }
    return names != NULL;
}
