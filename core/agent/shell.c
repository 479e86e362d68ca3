#include "core/agent/shell.h"

#include <glib.h>
#include <pwd.h>
#include <unistd.h>

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static gboolean is_known(const char *path)
{
    return g_strv_contains((const char *const[]){ "bash", "zsh", "sh", NULL }, base_name(path));
}

/* PATH is not searched, since it may name a folder that commands can write. */
static char *find_or_sh(const char *name)
{
    static const char *const folders[] = { "/bin", "/usr/bin", "/usr/local/bin" };
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && is_known(name); i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        if (access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return g_strdup("/bin/sh");
}

char *shell_of_user(void)
{
    const struct passwd *user = getpwuid(getuid());
    const char *shell = user && user->pw_shell ? user->pw_shell : "";
    if (g_path_is_absolute(shell) && is_known(shell) && access(shell, X_OK) == 0)
        return g_strdup(shell);
    return find_or_sh("bash");
}

char *shell_for_request(const char *requested, const char *users_shell)
{
    if (!requested || strcmp(base_name(requested), base_name(users_shell)) == 0)
        return g_strdup(users_shell);
    return find_or_sh(base_name(requested));
}
