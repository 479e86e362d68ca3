#include "harness/world/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/system.h"

enum {
    INTERPRETER_MAX_DEPTH = 4
};

static const char *const system_folders[] = { "/usr/local/bin", "/usr/bin", "/bin", NULL };

/* Exposing one of these for the sake of one program would show much that is not its own. */
static bool is_shared_folder(const char *folder)
{
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    g_autofree char *local = g_build_filename(home ? home : "/", ".local", NULL);
    g_autofree char *parent = g_path_get_dirname(folder);
    return strcmp(parent, "/") == 0 || strcmp(parent, "/home") == 0 ||
           strcmp(folder, "/var/tmp") == 0 || strcmp(folder, "/dev/shm") == 0 ||
           path_is_within(local, folder);
}

static void expose(program_needs *needs, const char *path)
{
    if (!g_ptr_array_find_with_equal_func(needs->exposed, path, g_str_equal, NULL))
        g_ptr_array_add(needs->exposed, g_strdup(path));
}

static void expose_own_files(program_needs *needs, const char *program)
{
    static const char modules[] = "/node_modules/";
    const char *tree = strstr(program, modules);
    g_autofree char *folder =
        tree ? g_strndup(program, (size_t)(tree - program) + strlen(modules) - 1)
             : g_path_get_dirname(program);
    expose(needs, is_shared_folder(folder) ? program : folder);
}

char *program_interpreter(const char *program)
{
    char head[256] = { 0 };
    auto_fd fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof head - 1) < 0 || !g_str_has_prefix(head, "#!"))
        return NULL;
    head[strcspn(head, "\n")] = '\0';
    g_auto(GStrv) words = g_strsplit_set(head + 2, " \t", -1);
    for (size_t i = 0; words[i]; i++) {
        if (*words[i] && *words[i] != '-' && !g_str_has_suffix(words[i], "/env"))
            return g_strdup(words[i]);
    }
    return NULL;
}

/* An interpreter keeps its library beside its bin folder. */
static void expose_installation(program_needs *needs, const char *interpreter)
{
    g_autofree char *folder = g_path_get_dirname(interpreter);
    g_autofree char *real_folder = realpath(folder, NULL);
    if (!real_folder)
        return;
    g_autofree char *prefix = g_path_get_dirname(real_folder);
    if (!is_shared_folder(prefix))
        expose(needs, prefix);
    else
        expose(needs, is_shared_folder(real_folder) ? interpreter : real_folder);
}

static void add_interpreter(program_needs *needs, const char *script, size_t depth)
{
    g_autofree char *name = depth < INTERPRETER_MAX_DEPTH ? program_interpreter(script) : NULL;
    g_autofree char *found = name ? g_find_program_in_path(name) : NULL;
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    if (!real)
        return;
    expose_installation(needs, real);
    if (g_path_is_absolute(name)) {
        expose_installation(needs, found);
    } else {
        g_autofree char *folder = g_path_get_dirname(found);
        g_autofree char *real_folder = realpath(folder, NULL);
        if (real_folder && !g_strv_contains(system_folders, real_folder)) {
            expose_installation(needs, found);
            g_string_prepend(g_string_prepend_c(needs->path, ':'), real_folder);
        }
    }
    add_interpreter(needs, real, depth + 1);
}

program_needs *program_needs_new(void)
{
    program_needs *needs = g_new(program_needs, 1);
    needs->exposed = g_ptr_array_new_null_terminated(4, g_free, TRUE);
    g_autofree char *path = g_strjoinv(":", (char **)system_folders);
    needs->path = g_string_new(path);
    needs->own_program = system_own_program();
    if (needs->own_program)
        expose_own_files(needs, needs->own_program);
    return needs;
}

void program_needs_free(program_needs *needs)
{
    if (!needs)
        return;
    g_ptr_array_unref(needs->exposed);
    g_string_free(needs->path, TRUE);
    g_free(needs->own_program);
    g_free(needs);
}

char *program_add(program_needs *needs, const char *name, GError **error)
{
    g_autofree char *found = g_find_program_in_path(name);
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    if (!real) {
        error_set(error, strchr(name, '/') ? "%s is not an executable file" : "%s is not on PATH",
                  name);
        return NULL;
    }
    /* The kernel would only say that there is no such file. */
    g_autofree char *interpreter = program_interpreter(real);
    if (interpreter && strchr(interpreter, '\r')) {
        error_set(error, "%s has Windows line endings, so it cannot be started", name);
        return NULL;
    }
    expose_own_files(needs, real);
    add_interpreter(needs, real, 0);
    return g_steal_pointer(&real);
}

bool program_expose(program_needs *needs, const char *path, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return error_set_errno(error, "cannot expose %s", path);
    bool is_ordinary = g_file_test(real, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
    if (!is_ordinary || (path_is_within(real, "/dev") && !path_is_within(real, "/dev/shm")))
        return error_set(
            error,
            "cannot expose %s: a world can be shown files and folders, but no device, "
            "socket or FIFO. Only 'run' and 'probe' can do without a world, with --no-isolation",
            path);
    expose(needs, real);
    return true;
}

bool program_expose_all(program_needs *needs, char *const *paths, GError **error)
{
    for (; paths && *paths; paths++) {
        if (!program_expose(needs, *paths, error))
            return false;
    }
    return true;
}

bool program_is_on_path(const char *name, const char *path)
{
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    for (size_t i = 0; folders[i]; i++) {
        g_autofree char *file = g_build_filename(folders[i], name, NULL);
        if (access(file, X_OK) == 0)
            return true;
    }
    return false;
}
