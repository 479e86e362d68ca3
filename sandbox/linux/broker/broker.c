#include "sandbox/linux/broker/broker.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "base/fd.h"
#include "sandbox/linux/broker/request.h"
#include "sandbox/linux/broker/tree.h"
#include "sandbox/linux/launch.h"

/* Linux 6.6 */
#define NOTIFY_SET_FLAGS SECCOMP_IOW(4, __u64)
#define NOTIFY_SYNC_WAKE_UP 1UL

/* Yama's level 1 allows what the broker needs, since every process of the command descends from it.
 */
static void check_memory_access(const struct procfs *procfs)
{
    char level = '0', copy;
    auto_fd yama = openat(procfs->root, "sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
    if (yama >= 0 && read(yama, &level, 1) == 1 && level > '1') {
        errno = 0;
        launch_fail("kernel.yama.ptrace_scope is %c, so the sandbox cannot read the paths that a "
                    "command names; set it to 1",
                    level);
    }
    if (process_vm_readv(getpid(), &(struct iovec){ &copy, 1 }, 1, &(struct iovec){ &level, 1 }, 1,
                         0) < 0)
        launch_fail(
            "cannot use process_vm_readv, which the sandbox needs; have the container allow it");
}

struct broker *broker_new(const struct broker_orders *orders)
{
    static struct broker broker;
    broker = (struct broker){ *orders, .outputs = file_table_new(),
                              .own_ports = g_hash_table_new(NULL, NULL) };
    if (!procfs_init(&broker.procfs, orders->proc, orders->keeper))
        launch_fail("cannot find the sandbox in /proc");
    check_memory_access(&broker.procfs);
    for (int fd = 0; fd < 3; fd++) {
        struct statx status;
        if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && resolve_status(fd, "", &status))
            file_table_insert(broker.outputs, &status, NULL);
    }
    return &broker;
}

void broker_begin(struct broker *broker, int listener)
{
    if (fchdir(broker->procfs.root) < 0)
        launch_fail("cannot enter /proc");
    /* Caller and broker then take turns on one processor. An older kernel is only slower. */
    ioctl(listener, NOTIFY_SET_FLAGS, NOTIFY_SYNC_WAKE_UP);
}

static bool may_follow(const char *symlink, void *data)
{
    const struct request *request = data;
    if (judge_may_follow(request->broker->judge, symlink))
        return true;
    request_deny(request, "follow", symlink, RULING_DENIED);
    return false;
}

static int serve(struct request *request)
{
    switch (request->call.operation) {
    case OPERATION_OPEN:
        return serve_open(request);
    case OPERATION_MKDIR:
    case OPERATION_MKNOD:
    case OPERATION_SYMLINK:
        return serve_make(request);
    case OPERATION_LINK:
        return serve_link(request);
    case OPERATION_UNLINK:
        return serve_unlink(request);
    case OPERATION_RENAME:
        return serve_rename(request);
    case OPERATION_TRUNCATE ... OPERATION_REMOVEXATTR:
        return serve_metadata(request);
    case OPERATION_ACCESS:
        return serve_access(request);
    case OPERATION_SIGNAL:
        return serve_signal(request);
    case OPERATION_SOCKET:
        return serve_socket(request);
    case OPERATION_BIND:
        return serve_bind(request);
    case OPERATION_LISTEN:
        return serve_listen(request);
    case OPERATION_CONNECT:
    case OPERATION_SENDTO:
        return serve_connect(request);
    case OPERATION_UNKNOWN:
        break;
    }
    return ENOSYS;
}

void broker_serve(struct broker *broker, int listener)
{
    struct request request = { .broker = broker };
    struct seccomp_data data;
    if (!caller_receive(&request.caller, &broker->procfs, listener, &data))
        return;
    if (!broker->judge)
        broker->judge = judge_new(broker->orders.plan, broker->orders.view);
    request.call = call_decode(&data);
    request.view =
        (struct viewpoint){ &broker->procfs, request.caller.proc_thread, may_follow, &request };
    caller_answer(&request.caller, serve(&request));
}

void broker_finish(struct broker *broker)
{
    if (broker->judge)
        judge_tidy_up(broker->judge);
}
