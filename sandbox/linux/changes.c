#include "sandbox/changes.h"

#include <errno.h>
#include <sys/inotify.h>

#include "base/error.h"

int changes_open(GError **error)
{
    int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (changes < 0)
        error_set_errno(error,
                        "cannot watch for denied files (raise fs.inotify.max_user_instances)");
    return changes;
}

bool changes_watch(int changes, const char *folder, int *watch, GError **error)
{
    *watch = inotify_add_watch(changes, folder, IN_CREATE | IN_MOVED_TO | IN_ONLYDIR);
    if (*watch >= 0 || errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP)
        return true;
    return error_set_errno(error,
                           "cannot watch %s for denied files (raise fs.inotify.max_user_watches, "
                           "or set glob_scan_max_depth)",
                           folder);
}
