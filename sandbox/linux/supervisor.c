#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <poll.h>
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
    struct iovec data = { report, offsetof(struct report, step) };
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

static _Noreturn void become_command(const struct launch *launch)
{
    if (!launch_enter_session(&launch->request))
        launch_fail("cannot start a session");
    ruleset_apply(&launch->ruleset);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &launch->filter, 0, 0) < 0)
        launch_fail("cannot install the seccomp filter");
    launch_execute(launch);
}

static pid_t start_command(const struct launch *launch)
{
    environ = (char **)launch->request.envp;
    pid_t command = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (command == 0)
        become_command(launch); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (command < 0)
        launch_fail("cannot create the command's process");
    return command;
}

/* The command's wait status, or death by SIGKILL if the launcher has hung up. */
static int await_command(pid_t command, int child_signals)
{
    struct pollfd events[] = { { child_signals, POLLIN, 0 }, { CONTROL_FD, POLLIN, 0 } };
    for (;;) {
        int status, number;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
            if (ended == command)
                return status;
        }
        if (poll(events, 2, -1) < 0)
            continue;
        struct signalfd_siginfo ignored;
        if (events[0].revents && read(child_signals, &ignored, sizeof ignored) < 0)
            continue;
        if (events[1].revents) {
            if (recv(CONTROL_FD, &number, sizeof number, 0) != sizeof number)
                return SIGKILL;
            kill(-command, number);
        }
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

void launch_supervise(const struct launch *launch)
{
    setsid();
    signal(SIGCHLD, SIG_DFL);
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0)
        launch_fail("cannot shield the supervisor");
    if (chdir(launch->request.cwd) < 0)
        launch_fail("cannot enter %s", launch->request.cwd);
    int listeners[SANDBOX_MAX_PROXY_PORTS];
    size_t listener_count = open_listeners(launch->request.proxy_ports, listeners);
    drop_privileges();

    bool has_namespaces = !launch->ruleset.stands_alone;
    int children = has_namespaces ? -1 : adopt_orphans();
    int original_stdin = has_namespaces ? streams_reopen() : -1;
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    int child_signals = signalfd(-1, &child_signal, SFD_CLOEXEC);
    if (child_signals < 0)
        launch_fail("cannot watch for signals");

    pid_t command = start_command(launch);
    struct report report = { .kind = REPORT_STARTED };
    send_report(&report, listeners, listener_count);
    for (size_t i = 0; i < listener_count; i++)
        close(listeners[i]);
    /* The other ends of pipes must notice when the command closes these. */
    for (int fd = original_stdin < 0 ? STDIN_FILENO : STDOUT_FILENO; fd < CONTROL_FD; fd++)
        close(fd);

    report.value = await_command(command, child_signals);
    end_descendants(children);
    streams_return_position(original_stdin);
    report.kind = REPORT_ENDED;
    report.traffic_failed = has_namespaces && report.value != 0 && traffic_has_failed();
    send_report(&report, NULL, 0);
    _exit(0);
}
