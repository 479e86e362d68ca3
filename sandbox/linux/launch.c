#include "sandbox/linux/launch.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/fd.h"

enum {
    MAX_ARRANGED = 8,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

void launch_fail(const char *format, ...)
{
    struct report report = { .kind = REPORT_FAILED, .value = errno };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report.message, sizeof report.message, format, arguments);
    va_end(arguments);
    size_t length = strlen(report.message);
    if (report.value != 0)
        snprintf(report.message + length, sizeof report.message - length, ": %s",
                 strerrordesc_np(report.value));
    send(CONTROL_FD, &report, sizeof report, MSG_NOSIGNAL);
    _exit(1);
}

int launch_open_real(const char *path, int flags)
{
    struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

bool launch_arrange_descriptors(const int *fds, int count)
{
    int moved[MAX_ARRANGED];
    for (int i = 0; i < count; i++) {
        moved[i] = fds[i] >= count ? fds[i] : fcntl(fds[i], F_DUPFD, count);
        if (moved[i] < 0)
            return false;
    }
    for (int i = 0; i < count; i++) {
        if (dup2(moved[i], i) < 0)
            return false;
    }
    closefrom(count);
    return true;
}

bool launch_enter_session(const struct sandbox_request *request)
{
    if (setsid() < 0 || (request->controlling_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0))
        return false;
    /* Not through libc, which will not touch its own two signals; its posix_spawn ignores them. */
    static const unsigned long default_action[4];
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
    return true;
}

void launch_execute(const struct launch *launch)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_NOFILE, &launch->open_files);
    const char *const *argv = launch->request.argv;
    if (!argv[0])
        _exit(0);
    execvp(argv[0], (char *const *)argv);

    bool missing = errno == ENOENT || errno == ENOTDIR;
    char message[512];
    snprintf(message, sizeof message, "permatrix: %.256s: %s\n", argv[0],
             missing ? "command not found" : strerrordesc_np(errno));
    fd_write_all(STDERR_FILENO, message, strlen(message));
    _exit(missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
