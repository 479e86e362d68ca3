#include "sandbox/selftest.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "sandbox/backend.h"

enum {
    RAN = 40,
    RAN_WITH_FOREIGN_PROC = 41,
};

static const char SCRIPT[] = "for file in inside .git/protected ../outside; do true >$file; done\n"
                             "[ /proc/self -ef /proc/$$ ] && exit 40; exit 41";

/* Runs the script, and takes away again the files that it made. */
static bool attempt(const struct sandbox_backend *backend, const struct profile *profile,
                    const char *workspace, int *code, GError **error)
{
    static const char *const argv[] = { "/bin/sh", "-c", SCRIPT, NULL };
    static const char *const files[] = { "inside", ".git/protected", "../outside" };
    auto_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
    const struct sandbox_request request = { argv, .cwd = workspace,
                                             .stdio = { null, null, null } };
    g_autoptr(sandbox_process) process = sandbox_spawn(backend, profile, &request, error);
    if (!process)
        return false;
    *code = sandbox_process_wait(process).code;
    if (*code != RAN && *code != RAN_WITH_FOREIGN_PROC)
        return error_set(error, "/bin/sh did not run its script, and ended with %d", *code);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(workspace, files[i], NULL);
        bool allowed = profile_access(profile, path) == ACCESS_WRITE;
        if ((unlink(path) == 0) != allowed)
            return error_set(error, "a command %s write %s, against its profile",
                             allowed ? "could not" : "could", path);
    }
    return true;
}

static bool run_in(const char *scratch, const struct sandbox_backend *backend, GPtrArray *limits,
                   GError **error)
{
    g_autofree char *workspace = g_build_filename(scratch, "workspace", NULL);
    g_autofree char *git = g_build_filename(workspace, ".git", NULL);
    if (g_mkdir_with_parents(git, 0700) < 0)
        return error_set_errno(error, "cannot make %s", git);
    g_autoptr(permission_profile) control = profile_new(PROFILE_DANGER_FULL_ACCESS);
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    int code;
    if (!attempt(backend, control, workspace, &code, error) ||
        !attempt(backend, profile, workspace, &code, error))
        return false;

    profile_add_path(profile, workspace, ACCESS_WRITE);
    if (!attempt(backend, profile, workspace, &code, error))
        return false;
    if (code == RAN_WITH_FOREIGN_PROC)
        g_ptr_array_add(limits, g_strdup("A new /proc cannot be mounted, so commands see the "
                                         "host's, with other pids than their own. For Docker add "
                                         "--security-opt systempaths=unconfined."));
    backend->list_limits(limits);
    return true;
}

bool selftest_run(const struct sandbox_backend *backend, GPtrArray *limits, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("permatrix-doctor-XXXXXX", error);
    if (!scratch)
        return false;
    bool works = run_in(scratch, backend, limits, error);
    file_remove_tree(scratch, NULL);
    return works;
}
