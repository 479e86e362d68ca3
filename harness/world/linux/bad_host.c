/* Starting one process on a bad host, while the rest of its world stays on a good one. */
#include "harness/world/platform.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"

/* Limits belong to a user namespace, and the world must keep its own. */
static bool enter_user_namespace(GError **error)
{
    g_autofree char *uid_map = g_strdup_printf("%u %u 1", geteuid(), geteuid());
    g_autofree char *gid_map = g_strdup_printf("%u %u 1", getegid(), getegid());
    if (prctl(PR_SET_DUMPABLE, 1) != 0 || unshare(CLONE_NEWUSER) != 0)
        return error_set_errno(error, "cannot create a user namespace");
    return file_write("/proc/self/uid_map", uid_map, 0, error) &&
           file_write("/proc/self/gid_map", gid_map, 0, error) &&
           (prctl(PR_SET_DUMPABLE, 0) == 0 || error_set_errno(error, "cannot become undumpable"));
}

/* What the go-between hands back, in one write. */
struct report {
    pid_t pid;
    char failure[512];
};

static G_GNUC_NORETURN void go_between(const char *fault_name, const struct process_spec *spec,
                                       int report_fd)
{
    g_autoptr(GError) error = NULL;
    struct report report = { .pid = -1 };
    g_setenv("PATH", g_environ_getenv((char **)spec->environment, "PATH"), TRUE);
    if (enter_user_namespace(&error) &&
        host_fault_impose((const char *const[]){ fault_name, NULL }, &error))
        report.pid = process_start(spec, &error);
    else
        g_prefix_error(&error, "cannot simulate the host '%s': ", fault_name);
    g_strlcpy(report.failure, error ? error->message : "", sizeof report.failure);
    _exit(fd_write_all(report_fd, &report, sizeof report) ? 0 : 1);
}

pid_t bad_host_start(const char *fault_name, const struct process_spec *spec, GError **error)
{
    /* Once the go-between has gone, the process is the child of the world's first process: us. */
    g_assert(getpid() == 1);
    int ends[2] = { -1, -1 };
    pid_t helper = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (helper == 0)
        go_between(fault_name, spec, ends[1]);
    auto_fd report_fd = ends[0];
    fd_close(&ends[1]);

    struct report report = { -1, "the process that was to start it gave no report" };
    if (helper < 0 || waitpid(helper, NULL, 0) < 0 || read(report_fd, &report, sizeof report) < 0)
        error_set_errno(error, "cannot simulate the host '%s'", fault_name);
    else if (report.pid < 0)
        error_set(error, "%s", report.failure);
    return report.pid;
}
