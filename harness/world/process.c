#include "harness/world/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"

pid_t process_start(const struct process_spec *spec, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++) {
        if (spec->stdio[fd] < 0)
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, spec->stdio[fd], fd);
    }
    posix_spawn_file_actions_addchdir_np(&actions, spec->folder);

    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    pid_t pid;
    int code = posix_spawn(&pid, spec->argv[0], &actions, &attributes, (char *const *)spec->argv,
                           (char *const *)spec->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (code == 0)
        return pid;
    errno = code;
    error_set_errno(error, "cannot start %s", spec->argv[0]);
    return -1;
}

bool process_wait(pid_t pid, unsigned timeout_ms, int *status)
{
    gint64 deadline_us = g_get_monotonic_time() + (gint64)timeout_ms * 1000;
    for (gulong pause_us = 100;; pause_us = MIN(pause_us * 3 / 2, 5000)) {
        pid_t ended = waitpid(pid, status, WNOHANG);
        if (ended != 0 || g_get_monotonic_time() >= deadline_us)
            return ended == pid;
        g_usleep(pause_us);
    }
}
