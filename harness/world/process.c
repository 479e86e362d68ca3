#include "harness/world/process.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "harness/world/platform.h"

enum {
    LOW_LEAK = 9,
    HIGH_LEAK = 100,
    EXIT_NOT_RUN = 127,
};

/* What the child hands back, in one write, if it does not become the program. */
struct failure {
    int code;
    char fault[512]; /* why a fault could not be imposed, or empty */
};

static bool arrange(const struct process_spec *spec)
{
    for (int fd = 0; fd < 3; fd++) {
        int source = spec->stdio[fd] < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : spec->stdio[fd];
        if (dup2(source, fd) < 0)
            return false;
    }
    if (spec->leaked_fd && (dup2(spec->leaked_fd, HIGH_LEAK) < 0 || dup2(HIGH_LEAK, LOW_LEAK) < 0))
        return false;
    signal(SIGPIPE, SIG_DFL);
    return chdir(spec->folder) == 0 &&
           (spec->as_job && !spec->on_terminal ? setpgid(0, spec->group) : setsid()) >= 0 &&
           (!spec->on_terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0);
}

static bool impose_faults(const struct process_spec *spec, struct failure *failure)
{
    g_autoptr(GError) error = NULL;
    const char *path = g_environ_getenv((char **)spec->environment, "PATH");
    /* A fault may have to find the helper that it breaks. */
    if (spec->own_user_namespace && path)
        g_setenv("PATH", path, TRUE);
    if ((!spec->own_user_namespace || host_fault_enter_user_namespace(&error)) &&
        host_fault_impose(spec->faults, &error))
        return true;
    g_strlcpy(failure->fault, error->message, sizeof failure->fault);
    return false;
}

/* With no faults this shares its parent's memory, and so must change none of it. */
static G_GNUC_NORETURN void become(const struct process_spec *spec, bool has_faults, int report)
{
    struct failure failure = { 0 };
    report = fcntl(report, F_DUPFD_CLOEXEC, HIGH_LEAK + 1);
    bool arranged = platform_step_below_body() && arrange(spec) &&
                    (!has_faults || impose_faults(spec, &failure));
    if (arranged)
        execve(spec->argv[0], (char *const *)spec->argv, (char *const *)spec->environment);
    failure.code = errno;
    /* A failure of ours must not pass for the program's own, so it is reported apart. */
    if (arranged && spec->as_job) {
        const char *const words[] = { spec->argv[0], ": ", strerror(failure.code), "\n" };
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            fd_write_all(STDERR_FILENO, words[i], strlen(words[i]));
    } else {
        fd_write_all(report, &failure, sizeof failure);
    }
    _exit(EXIT_NOT_RUN);
}

/* A worker holds every case, and copying its page tables would slow each of thousands of starts. */
static G_NO_INLINE pid_t spawn(const struct process_spec *spec, int report)
{
    bool has_faults = spec->faults && *spec->faults;
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t pid = has_faults ? fork() : vfork();
    if (pid == 0)
        become(spec, has_faults, report); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

pid_t process_start(const struct process_spec *spec, GError **error)
{
    int ends[2] = { -1, -1 };
    pid_t pid = fd_pipe(ends) ? spawn(spec, ends[1]) : -1;
    struct failure failure = { .code = errno };
    auto_fd report = ends[0];
    fd_close(&ends[1]);
    if (pid > 0 && TEMP_FAILURE_RETRY(read(report, &failure, sizeof failure)) == 0)
        return pid;
    if (pid > 0)
        waitpid(pid, NULL, 0);
    errno = failure.code;
    if (*failure.fault)
        error_set(error, "cannot simulate the host '%s': %s", spec->faults[0], failure.fault);
    else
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
