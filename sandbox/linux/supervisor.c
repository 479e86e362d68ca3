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
#include "sandbox/linux/broker/broker.h"
#include "sandbox/linux/descendants.h"
#include "sandbox/linux/filter.h"
#include "sandbox/linux/launch.h"
#include "sandbox/linux/placeholders.h"
#include "sandbox/linux/streams.h"
#include "sandbox/linux/traffic.h"

enum {
    STACK_BYTES = 96 * 1024,
    PLACEHOLDER_CHECK_MS = 50, /* one that is renamed causes no event */
};

/* Linux 5.19 */
#define FILTER_WAIT_KILLABLE (1UL << 5)

/* On the host's network any free port will do, since the broker makes the connections. */
static size_t open_listeners(const struct launch *launch, int *listeners)
{
    const uint16_t *ports = launch->request.proxy_ports;
    size_t count = 0;
    for (; count < SANDBOX_MAX_PROXY_PORTS && ports[count] != 0; count++) {
        struct sockaddr_in address = {
            .sin_family = AF_INET,
            .sin_port = launch->ruleset.stands_alone ? 0 : htons(ports[count]),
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
    struct broker *broker;
    pid_t pid;
    int calls;  /* the seccomp listener, or -1 */
    int mounts; /* tells of changes to the mounts that placeholders carry, or -1 */
};

/* Returns the listener, if there is a broker. */
static int install_filter(const struct launch *launch)
{
    static struct bpf_program filter;
    filter_compile(launch->filter_groups, &filter);
    struct sock_fprog program = { filter.length, filter.code };
    /* Without the second flag, a signal can make a call that the broker has made start again. */
    unsigned long flags =
        launch->plan ? SECCOMP_FILTER_FLAG_NEW_LISTENER | FILTER_WAIT_KILLABLE : 0;
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    if (result < 0 && errno == EINVAL)
        result =
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags & ~FILTER_WAIT_KILLABLE, &program);
    if (result < 0 && errno == EBUSY)
        launch_fail(
            "a process can have only one seccomp listener, and something above this one has "
            "it, as WSL2 does with mirrored networking");
    if (result < 0)
        launch_fail(
            "cannot install the seccomp filter; the kernel needs CONFIG_SECCOMP_FILTER, and a "
            "container must allow seccomp()");
    return launch->plan ? (int)result : -1;
}

static int become_command(void *data)
{
    struct command *command = data;
    const struct launch *launch = command->launch;
    if (!launch_enter_session(&launch->request))
        launch_fail("cannot start a session");
    if (!launch->plan)
        drop_privileges();
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    ruleset_apply(&launch->ruleset, launch->plan ? ROLE_BROKERED : ROLE_DIRECT);
    /* From here to exec nothing may open a file, for nobody is there to answer yet. */
    command->calls = install_filter(launch);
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
        MOUNTS,
        CALLS,
        OUTPUTS,
        SOURCES = OUTPUTS + STREAMS_OUTPUTS
    };
    struct pollfd events[SOURCES] = {
        [CHILDREN] = { child_signals, POLLIN, 0 },
        [LAUNCHER] = { CONTROL_FD, POLLIN, 0 },
        [MOUNTS] = { command->mounts, POLLPRI, 0 },
        [CALLS] = { command->calls, POLLIN, 0 },
    };
    for (;;) {
        int status, number;
        for (size_t i = 0; i < STREAMS_OUTPUTS; i++)
            events[OUTPUTS + i] = (struct pollfd){ streams->outputs[i].pipe, POLLIN, 0 };
        if (poll(events, SOURCES, command->mounts < 0 ? -1 : PLACEHOLDER_CHECK_MS) < 0)
            continue;
        placeholders_check(command->launch->placeholders);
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
            broker_serve(command->broker, command->calls);
        if (events[CALLS].revents & POLLHUP)
            events[CALLS].fd = -1;
    }
}

/* The broker does the command's work, so it must be able to do no more than the plan allows. */
static void confine_broker(const struct launch *launch)
{
    drop_privileges();
    ruleset_apply(&launch->ruleset, ROLE_BROKER);
}

static struct broker *make_broker(const struct launch *launch, int proc, pid_t keeper,
                                  const int *listeners, size_t count)
{
    struct broker_orders orders = {
        .plan = launch->plan,
        .view = launch->ruleset.stands_alone ? VIEW_HOST : VIEW_MOUNTS,
        .denials = launch->denials,
        .devices = launch->ruleset.devices,
        .proc = proc,
        .keeper = keeper,
    };
    for (size_t i = 0; i < count; i++) {
        struct sockaddr_in address = { 0 };
        getsockname(listeners[i], (struct sockaddr *)&address, &(socklen_t){ sizeof address });
        orders.proxy_ports[i] = launch->request.proxy_ports[i];
        orders.listener_ports[i] = ntohs(address.sin_port);
    }
    return broker_new(&orders);
}

static int watch_children(void)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    int child_signals = signalfd(-1, &child_signal, SFD_CLOEXEC);
    if (child_signals < 0)
        launch_fail("cannot watch for signals");
    return child_signals;
}

void launch_supervise(const struct launch *launch, int proc, pid_t keeper)
{
    setsid();
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0)
        launch_fail("cannot shield the supervisor");
    if (chdir(launch->request.cwd) < 0)
        launch_fail("cannot enter %s%s", launch->request.cwd,
                    errno == EACCES && geteuid() == 0 ? " as root without capabilities" : "");
    int listeners[SANDBOX_MAX_PROXY_PORTS];
    size_t listener_count = open_listeners(launch, listeners);

    bool has_namespaces = !launch->ruleset.stands_alone;
    int children = has_namespaces ? -1 : descendants_adopt();
    /* Before any process that relays a stream, which could not be signalled from inside otherwise.
     */
    if (launch->plan)
        confine_broker(launch);
    struct streams streams = has_namespaces ? streams_reopen() : STREAMS_UNTOUCHED;
    int child_signals = watch_children();

    struct command command = { launch, .calls = -1,
                               .mounts = placeholders_watch(launch->placeholders) };
    if (launch->plan)
        command.broker = make_broker(launch, proc, keeper, listeners, listener_count);
    start_command(&command);
    if (command.broker)
        broker_begin(command.broker, command.calls);
    struct report report = { .kind = REPORT_STARTED };
    send_report(&report, listeners, listener_count);
    for (size_t i = 0; i < listener_count; i++)
        close(listeners[i]);
    /* The other ends of pipes must notice when the command closes these. */
    for (int fd = streams.stdin_file < 0 ? STDIN_FILENO : STDOUT_FILENO; fd < CONTROL_FD; fd++)
        close(fd);

    report.value = await_command(&command, &streams, child_signals);
    descendants_end(children);
    if (command.broker)
        broker_finish(command.broker);
    streams_finish(&streams);
    report.kind = REPORT_ENDED;
    report.traffic_failed = !command.broker && report.value != 0 && traffic_has_failed();
    send_report(&report, NULL, 0);
    _exit(0);
}
