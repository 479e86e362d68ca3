#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "sandbox/linux/launch.h"
#include "sandbox/linux/streams.h"
#include "sandbox/linux/traffic.h"
#include "sandbox/linux/watcher.h"

enum {
    STACK_BYTES = 96 * 1024
};

static const char CHILDREN_PATH[] = "/proc/thread-self/children";

static size_t open_listeners(const uint16_t *ports, int *listeners)
{
    size_t count = 0;
    for (; count < SANDBOX_MAX_PROXY_PORTS && ports[count] != 0; count++) {
        struct sockaddr_in address = {
            .sin_family = AF_INET,
            .sin_port = htons(ports[count]),
            .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
        };
        int fd = listeners[count] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
            listen(fd, SOMAXCONN) < 0)
            launch_fail("cannot listen for the proxy on port %u", ports[count]);
    }
    return count;
}

static void send_report(struct report *report, const int *fds, size_t count)
{
    struct iovec data = { report, offsetof(struct report, message) };
    struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int[SANDBOX_MAX_PROXY_PORTS]))] = { 0 };
    if (count > 0) {
        message.msg_control = space;
        message.msg_controllen = CMSG_SPACE(count * sizeof *fds);
        struct cmsghdr *header = (struct cmsghdr *)space;
        header->cmsg_len = CMSG_LEN(count * sizeof *fds);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(header), fds, count * sizeof *fds);
    }
    sendmsg(CONTROL_FD, &message, MSG_NOSIGNAL);
}

/* With no_new_privs not even uid 0 gets a capability back from exec. */
static void drop_privileges(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; capability++) {
    }
    if (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        launch_fail("cannot drop privileges");
}

struct command {
    const struct launch *launch;
    struct watcher *watcher;
    struct go_ahead filters;
    pid_t pid;
    int checkpoint; /* the seccomp listener, or -1 */
};

/*
 * A process can have only one listener above it. Where a container has taken that, the watcher
 * works without a checkpoint, and so a moment late.
 */
static int install_checkpoint(struct filter *filter)
{
    struct sock_fprog program = { filter->length, filter->code };
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    if (listener >= 0)
        watcher_tune_listener(listener);
    else if (errno != EBUSY)
        launch_fail("cannot install the checkpoint");
    return listener;
}

static int become_command(void *data)
{
    struct command *command = data;
    const struct launch *launch = command->launch;
    if (!launch_enter_session(&launch->request))
        launch_fail("cannot start a session");
    drop_privileges();
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    ruleset_apply(&launch->ruleset);
    struct sock_fprog refusals = { command->filters.refusals.length,
                                   command->filters.refusals.code };
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &refusals, 0, 0) < 0)
        launch_fail("cannot install the seccomp filter");
    /* From here to exec nothing may open a file, for nobody is there to answer yet. */
    if (command->watcher)
        command->checkpoint = install_checkpoint(&command->filters.checkpoint);
    launch_execute(launch);
}

/* Until its exec the child shares our memory and descriptors, which leaves us the listener. */
static void start_command(struct command *command)
{
    const struct sandbox_request *request = &command->launch->request;
    /* execvp copies argv on the stack to run a script that has no "#!". */
    size_t size = STACK_BYTES + 2 * sizeof(char *) * g_strv_length((char **)request->argv);
    char *stack = g_malloc(size);
    environ = (char **)request->envp;
    command->pid = clone(become_command, stack + size,
                         CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, command);
    if (command->pid < 0)
        launch_fail("cannot create the command's process");
    g_free(stack);
}

/* Reaps whatever has ended. Returns the command's wait status, or -1 while it runs. */
static int reap(pid_t command, int child_signals)
{
    struct signalfd_siginfo ignored;
    if (read(child_signals, &ignored, sizeof ignored) < 0)
        return -1;
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (ended == command)
            return status;
    }
    return -1;
}

/* The command's wait status, or death by SIGKILL if the launcher has hung up. */
static int await_command(const struct command *command, struct streams *streams, int child_signals)
{
    enum {
        CHILDREN,
        LAUNCHER,
        CHANGES,
        CALLS,
        OUTPUTS,
        SOURCES = OUTPUTS + STREAMS_OUTPUTS
    };
    struct pollfd events[SOURCES] = {
        [CHILDREN] = { child_signals, POLLIN, 0 },
        [LAUNCHER] = { CONTROL_FD, POLLIN, 0 },
        [CHANGES] = { command->watcher ? watcher_fd(command->watcher) : -1, POLLIN, 0 },
        [CALLS] = { command->checkpoint, POLLIN, 0 },
    };
    for (;;) {
        int status, number;
        for (size_t i = 0; i < STREAMS_OUTPUTS; i++)
            events[OUTPUTS + i] = (struct pollfd){ streams->outputs[i].pipe, POLLIN, 0 };
        if (poll(events, SOURCES, -1) < 0)
            continue;
        for (size_t i = 0; i < STREAMS_OUTPUTS; i++) {
            if (events[OUTPUTS + i].revents)
                streams_pass_output(&streams->outputs[i]);
        }
        if (events[CHILDREN].revents && (status = reap(command->pid, child_signals)) >= 0)
            return status;
        if (events[LAUNCHER].revents) {
            if (recv(CONTROL_FD, &number, sizeof number, 0) != sizeof number)
                return SIGKILL;
            kill(-command->pid, number);
        }
        if (events[CALLS].revents & POLLIN)
            watcher_pass_call(command->watcher, command->checkpoint);
        else if (events[CHANGES].revents)
            watcher_catch_up(command->watcher);
        if (events[CALLS].revents & POLLHUP)
            events[CALLS].fd = -1;
    }
}

/* A child's pid cannot be reused before it is reaped here, so this never hits a stranger. */
static void kill_children(int list)
{
    char text[4096];
    ssize_t size = pread(list, text, sizeof text - 1, 0);
    text[size < 0 ? 0 : size] = '\0';
    char *end;
    for (char *at = text;; at = end) {
        long child = strtol(at, &end, 10);
        if (child <= 1 || *end != ' ')
            return;
        kill((pid_t)-child, SIGKILL);
        kill((pid_t)child, SIGKILL);
    }
}

/* Without a pid namespace there is a list of children, and their orphans join it as they die. */
static void end_descendants(int children)
{
    do {
        if (children >= 0)
            kill_children(children);
        else if (getpid() == 1)
            kill(-1, SIGKILL);
    } while (waitpid(-1, NULL, __WALL) > 0);
}

static int adopt_orphans(void)
{
    int children = open(CHILDREN_PATH, O_RDONLY | O_CLOEXEC);
    if (children < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0)
        launch_fail("cannot follow the command's children in %s", CHILDREN_PATH);
    return children;
}

void launch_supervise(const struct launch *launch, struct watcher *watcher)
{
    setsid();
    signal(SIGCHLD, SIG_DFL);
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0)
        launch_fail("cannot shield the supervisor");
    if (chdir(launch->request.cwd) < 0)
        launch_fail("cannot enter %s%s", launch->request.cwd,
                    errno == EACCES && geteuid() == 0 ? " as root without capabilities" : "");
    int listeners[SANDBOX_MAX_PROXY_PORTS];
    size_t listener_count = open_listeners(launch->request.proxy_ports, listeners);

    bool has_namespaces = !launch->ruleset.stands_alone;
    int children = has_namespaces ? -1 : adopt_orphans();
    struct streams streams = has_namespaces ? streams_reopen() : STREAMS_UNTOUCHED;
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    int child_signals = signalfd(-1, &child_signal, SFD_CLOEXEC);
    if (child_signals < 0)
        launch_fail("cannot watch for signals");

    struct command command = { launch, watcher, .checkpoint = -1 };
    if (recv(CONTROL_FD, &command.filters, sizeof command.filters, 0) != sizeof command.filters)
        _exit(1);
    start_command(&command);
    struct report report = { .kind = REPORT_STARTED };
    send_report(&report, listeners, listener_count);
    for (size_t i = 0; i < listener_count; i++)
        close(listeners[i]);
    /* The other ends of pipes must notice when the command closes these. */
    for (int fd = streams.stdin_file < 0 ? STDIN_FILENO : STDOUT_FILENO; fd < CONTROL_FD; fd++)
        close(fd);

    report.value = await_command(&command, &streams, child_signals);
    end_descendants(children);
    streams_finish(&streams);
    report.kind = REPORT_ENDED;
    report.traffic_failed = has_namespaces && report.value != 0 && traffic_has_failed();
    send_report(&report, NULL, 0);
    _exit(0);
}
