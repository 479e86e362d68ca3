#include "harness/witness/shell_wrapper.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "harness/witness/exec_log.h"
#include "harness/world/platform.h"

enum {
    SHELL_MAX_BYTES = 64 * 1024 * 1024
};

static bool copy_program(const char *from, const char *to, GError **error)
{
    g_autoptr(GString) bytes = file_read_bounded(from, SHELL_MAX_BYTES, error);
    return bytes && g_file_set_contents_full(to, bytes->str, (gssize)bytes->len,
                                             G_FILE_SET_CONTENTS_NONE, 0755, error);
}

static bool wrap(const char *folder, const char *interpreter, const char *shell, char *const *own,
                 GError **error)
{
    g_autofree char *real = realpath(shell, NULL);
    if (!real)
        return error_set_errno(error, "cannot find the shell %s", shell);
    g_autofree char *name = g_path_get_basename(real);
    g_autofree char *copy = g_build_filename(folder, name, NULL);
    g_autofree char *wrapper = g_strconcat(copy, ".wrapper", NULL);
    if (g_file_test(wrapper, G_FILE_TEST_EXISTS))
        return true;
    /* With -p, the script's own bash leaves BASH_ENV to the real one. No other shell reads it. */
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script, "#!%s -p\n", interpreter);
    /* These must not get the mark either: a target may copy their environment to every command. */
    for (; *own; own++) {
        g_autofree char *text = text_shell_word(*own);
        g_string_append_printf(
            script, "[[ $* == *%s* ]] && unset BASH_ENV && exec -a \"$0\" %s \"$@\"\n", text, copy);
    }
    g_string_append_printf(script,
                           "[[ $" EXEC_LOG_MARK "%s ]] || . %s/attempt.sh\n"
                           "exec -a \"$0\" %s \"$@\"\n",
                           g_str_equal(name, "bash") ? "$BASH_ENV" : "", folder, copy);
    return (g_str_equal(copy, interpreter) || copy_program(real, copy, error)) &&
           file_write(wrapper, script->str, 0755, error) &&
           (platform_substitute_program(real, wrapper) ||
            error_set_errno(error, "cannot wrap %s", real));
}

bool shell_wrapper_install(const char *folder, struct shells shells, GError **error)
{
    g_autofree char *interpreter = g_build_filename(folder, "bash", NULL);
    bool installed = !*shells.paths || copy_program("/bin/bash", interpreter, error);
    for (char *const *path = shells.paths; installed && *path; path++)
        installed = wrap(folder, interpreter, *path, shells.own, error);
    return installed;
}
