#include "sandbox/linux/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/linux/filter.h"
#include "sandbox/linux/placeholders.h"
#include "sandbox/linux/streams.h"

enum {
    START_TIMEOUT_MS = 30 * 1000
};

struct sandbox_process {
    pid_t pid;   /* 0 once reaped */
    int pidfd;   /* of an unconfined command, or -1 */
    int control; /* of a confined one, or -1 */
    int listeners[SANDBOX_MAX_PROXY_PORTS];
    struct placeholders *placeholders;
    struct denials *denials;
    struct sandbox_exit exit;
};

static struct sandbox_process *process_new(void)
{
    struct sandbox_process *process = g_new0(struct sandbox_process, 1);
    process->pidfd = process->control = -1;
    for (size_t i = 0; i < SANDBOX_MAX_PROXY_PORTS; i++)
        process->listeners[i] = -1;
    return process;
}

/* A plan takes descriptors for each of its paths. Returns the limit that commands should get. */
static struct rlimit raise_open_files_limit(void)
{
    static struct rlimit original;
    if (original.rlim_max == 0 && getrlimit(RLIMIT_NOFILE, &original) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ original.rlim_max, original.rlim_max });
    return original;
}

/* No handler of the caller may run in a child. Returns the mask to put back. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    return before;
}

static bool watch(struct sandbox_process *process, GError **error)
{
    process->pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    return process->pidfd >= 0 || error_set_errno(error, "cannot watch the new process");
}

static _Noreturn void become_unconfined(const struct launch *launch, volatile int *failure)
{
    const struct sandbox_request *request = &launch->request;
    if (launch_arrange_descriptors(request->stdio, 3) && launch_enter_session(request) &&
        chdir(request->cwd) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0)
        launch_execute(launch);
    *failure = errno;
    _exit(1);
}

static pid_t start_unconfined(const struct launch *launch, volatile int *failure)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_unconfined(launch, failure); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (pid < 0)
        *failure = errno;
    return MAX(pid, 0);
}

struct sandbox_process *spawn_unconfined(const struct sandbox_request *request, GError **error)
{
    g_autoptr(sandbox_process) process = process_new();
    const struct launch launch = { .request = *request, .open_files = raise_open_files_limit() };
    volatile int failure = 0;
    char **own_environment = environ;
    sigset_t mask = block_signals();
    environ = (char **)request->envp;
    process->pid = start_unconfined(&launch, &failure);
    environ = own_environment;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (failure != 0) {
        errno = failure;
        error_set_errno(error, "cannot start a process in %s", request->cwd);
        return NULL;
    }
    return watch(process, error) ? g_steal_pointer(&process) : NULL;
}

/*
 * Deciding each read is slow, so it is left to the kernel where that is enough: Landlock cannot
 * deny inside a grant, and a mount covers a folder that is there but not a name that may come.
 */
static bool needs_brokered_reads(const struct plan *plan, enum isolation isolation)
{
    for (size_t i = 0; i < plan->names->len; i++) {
        const struct plan_name *name = &g_array_index(plan->names, struct plan_name, i);
        if (name->access == ACCESS_DENY &&
            (isolation == ISOLATION_BROKER || !g_file_test(name->path, G_FILE_TEST_IS_DIR)))
            return true;
    }
    for (size_t i = 1; isolation == ISOLATION_BROKER && i < plan->rules->len; i++) {
        if (plan_rule_at(plan, i)->access == ACCESS_DENY)
            return true;
    }
    return plan->survey->scans->len > 0;
}

/* The filter takes over, more coarsely, whatever this kernel's Landlock cannot do. */
static unsigned filter_groups(const struct plan *plan, enum isolation isolation)
{
    int abi = ruleset_abi();
    bool offline = plan->network != NETWORK_ON;
    unsigned sockets = offline && abi < ABI_UNIX_SOCKETS ? FILTER_UNIX_SOCKETS : 0;
    if (isolation == ISOLATION_MOUNTS)
        return sockets;
    unsigned groups =
        FILTER_BROKER | (needs_brokered_reads(plan, isolation) ? FILTER_BROKER_READS : 0);
    if (isolation == ISOLATION_MOUNTS_AND_BROKER)
        return groups | sockets | (offline ? FILTER_DATAGRAMS : 0);
    return groups | FILTER_OTHER_PROCESSES | FILTER_FILE_IOCTLS | FILTER_ACCESS |
           (abi < ABI_SCOPES ? FILTER_SIGNALS : 0) | (offline ? FILTER_CLOSED_HOST : 0);
}

void process_describe(const struct plan *plan, enum isolation isolation, GString *text)
{
    if (ruleset_abi() > 0)
        g_string_append_printf(text, "landlock ABI %d\n", ruleset_abi());
    else
        g_string_append(text, "landlock not available\n");
    filter_describe(filter_groups(plan, isolation), text);
}

/* NULL-terminated, and borrowed from the plan. */
static const char **paths_with(const struct plan *plan, bool (*is_wanted)(const struct plan_rule *))
{
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; i < plan->rules->len; i++) {
        if (is_wanted(plan_rule_at(plan, i)))
            g_ptr_array_add(paths, plan_rule_at(plan, i)->path);
    }
    g_ptr_array_add(paths, NULL);
    return (const char **)g_ptr_array_free(paths, false);
}

static bool is_missing(const struct plan_rule *rule)
{
    return rule->kind == FILE_MISSING;
}

static bool is_writable(const struct plan_rule *rule)
{
    return rule->access == ACCESS_WRITE;
}

static bool grants_reading(const struct plan_rule *rule)
{
    return rule->access == ACCESS_READ && rule->outer == ACCESS_DENY;
}

/* A folder's descriptor is a way into the host's own mounts. */
static bool check_streams(const int *stdio, GError **error)
{
    for (int i = 0; i < 3; i++) {
        struct stat status;
        if (fstat(stdio[i], &status) < 0)
            return error_set_errno(error, "cannot use descriptor %d", stdio[i]);
        if (S_ISDIR(status.st_mode))
            return error_set(error, "standard stream %d is a folder", i);
    }
    return true;
}

static bool await_start(struct sandbox_process *process, GError **error)
{
    struct pollfd answer = { process->control, POLLIN, 0 };
    int ready;
    while ((ready = poll(&answer, 1, START_TIMEOUT_MS)) < 0 && errno == EINTR) {
    }
    if (ready < 1)
        return error_set(error, "no answer from the sandbox in %d s", START_TIMEOUT_MS / 1000);

    struct report report;
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof process->listeners)];
    struct iovec data = { &report, sizeof report };
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = space, .msg_controllen = sizeof space
    };
    /* A reset only says that the child left a message unread. Its report follows. */
    ssize_t size;
    while ((size = recvmsg(process->control, &message, MSG_CMSG_CLOEXEC)) < 0 &&
           errno == ECONNRESET) {
    }
    if (size <= 0)
        return error_set(error, "the sandbox ended before it ran the command");
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header)
        memcpy(process->listeners, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    if (report.kind != REPORT_STARTED)
        g_set_error_literal(error, PERMATRIX_ERROR, report.value, report.message);
    return report.kind == REPORT_STARTED;
}

/* Bubblewrap waits for a byte that says that they are there. */
static bool lay_placeholders(struct sandbox_process *process, const struct plan *plan,
                             GError **error)
{
    process->placeholders = placeholders_hold(plan, error);
    if (!process->placeholders)
        return false;
    placeholders_guard(process->placeholders, process->control);
    /* If the child has failed already, its report says why. */
    send(process->control, "", 1, MSG_NOSIGNAL);
    return true;
}

static bool start_confined(struct sandbox_process *process, const struct plan *plan,
                           const struct launch *launch, process_starter *start, void *context,
                           GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(error, "cannot make the control socket");
    process->control = ends[0];
    sigset_t mask = block_signals();
    pid_t pid = start(plan, launch, ends[1], context, error);
    close(ends[1]);
    bool is_ready = pid > 0 && (launch->plan || lay_placeholders(process, plan, error));
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (pid < 0)
        return false;
    process->pid = pid;
    if (is_ready && await_start(process, error))
        return true;
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    return false;
}

struct sandbox_process *process_launch(struct plan *plan, const struct sandbox_request *request,
                                       enum isolation isolation, process_starter *start,
                                       void *context, GError **error)
{
    /* The first two are the sandbox's own only if it has its own /dev. */
    static const char *const DEVICES[] = { "/dev/pts",     CONSOLE_PATH, "/dev/null",
                                           "/dev/zero",    "/dev/full",  "/dev/random",
                                           "/dev/urandom", "/dev/tty",   NULL };
    if (!check_streams(request->stdio, error))
        return NULL;
    struct launch launch = { *request, .open_files = raise_open_files_limit(),
                             .filter_groups = filter_groups(plan, isolation) };
    if (plan->network != NETWORK_PROXY)
        launch.request.proxy_ports[0] = 0;

    g_autoptr(sandbox_process) process = process_new();
    g_autofree const char **missing = NULL;
    if (isolation == ISOLATION_MOUNTS) {
        placeholders_drop_needless(plan);
        launch.placeholders = missing = paths_with(plan, is_missing);
    } else {
        launch.plan = plan;
        launch.denials = process->denials = denials_new();
        if (!launch.denials) {
            error_set_errno(error, "cannot make the record of denials");
            return NULL;
        }
    }
    bool alone = isolation == ISOLATION_BROKER;
    g_autofree const char **readable = paths_with(plan, grants_reading);
    g_autofree const char **writable = paths_with(plan, is_writable);
    launch.ruleset = (struct ruleset){ ruleset_abi(), alone,    plan->network == NETWORK_ON,
                                       readable,      writable, alone ? DEVICES + 2 : DEVICES };
    if (!start_confined(process, plan, &launch, start, context, error))
        return NULL;
    return g_steal_pointer(&process);
}

GStrv sandbox_process_denials(const struct sandbox_process *process)
{
    return process->denials ? denials_list(process->denials) : NULL;
}

int sandbox_process_fd(const struct sandbox_process *process)
{
    return process->control >= 0 ? process->control : process->pidfd;
}

int sandbox_process_take_listener(struct sandbox_process *process, size_t index)
{
    return fd_steal(&process->listeners[index]);
}

void sandbox_process_signal(struct sandbox_process *process, int signal_number)
{
    if (process->control >= 0)
        send(process->control, &signal_number, sizeof signal_number, MSG_NOSIGNAL | MSG_DONTWAIT);
    else if (process->pid > 0)
        kill(-process->pid, signal_number);
}

void sandbox_process_kill(struct sandbox_process *process)
{
    if (process->control >= 0)
        shutdown(process->control, SHUT_WR);
    else
        sandbox_process_signal(process, SIGKILL);
}

/* The command's wait status, once nothing of the sandbox is left; or -1 if it is never reported. */
static int await_end(struct sandbox_process *process)
{
    struct report report;
    ssize_t size;
    do {
        size = recv(process->control, &report, sizeof report, 0);
        if (size > 0 && report.kind == REPORT_FAILED && !process->exit.cause)
            process->exit.cause = g_strdup(report.message);
        if (size > 0 && report.kind == REPORT_ENDED) {
            process->exit.traffic_failed = report.traffic_failed;
            return report.value;
        }
    } while (size > 0 || (size < 0 && (errno == EINTR || errno == ECONNRESET)));
    return -1;
}

struct sandbox_exit sandbox_process_wait(struct sandbox_process *process)
{
    if (process->pid == 0)
        return process->exit;
    int reported = process->control >= 0 ? await_end(process) : -1;
    /* This can overlap with the kernel taking the namespaces down. */
    if (reported >= 0)
        placeholders_release(g_steal_pointer(&process->placeholders));
    int status = SIGKILL;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR) {
    }
    placeholders_release(g_steal_pointer(&process->placeholders));
    if (process->control >= 0 && reported < 0 && !process->exit.cause)
        process->exit.cause = g_strdup("the sandbox's supervisor has died");
    if (process->control >= 0)
        status = reported >= 0 ? reported : SIGKILL;
    process->pid = 0;
    process->exit.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    process->exit.code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return process->exit;
}

void sandbox_process_free(struct sandbox_process *process)
{
    if (!process)
        return;
    sandbox_process_kill(process);
    sandbox_process_wait(process);
    placeholders_release(process->placeholders);
    for (size_t i = 0; i < SANDBOX_MAX_PROXY_PORTS; i++)
        fd_close(&process->listeners[i]);
    fd_close(&process->control);
    fd_close(&process->pidfd);
    denials_free(process->denials);
    g_free((char *)process->exit.cause);
    g_free(process);
}
