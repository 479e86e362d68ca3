/* Opening files for the caller. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/linux/broker/request.h"
#include "sandbox/linux/broker/tree.h"
#include "sandbox/linux/ruleset.h"

enum {
    MAX_ATTEMPTS = 8, /* somebody outside can make the name between our look and our creation */
    CHECK_CALLER_US = 50 * 1000,
};

static int reopen(const struct request *request, const struct target *target, int flags)
{
    flags = (flags & ~(O_CREAT | O_NOFOLLOW)) | O_NOCTTY | O_CLOEXEC;
    return openat(request->broker->procfs.root, procfs_link_to(target->file).text, flags,
                  (mode_t)request->call.values[0]);
}

static int give(const struct request *request, int opened)
{
    return opened < 0 ? errno
                      : caller_give_descriptor(&request->caller, opened, request->call.flags);
}

static void wake_up(int signal_number G_GNUC_UNUSED)
{
}

/* A FIFO waits for its other end, and a lease for its holder, who may need the broker first. */
static int open_in_child(const struct request *request, const struct target *target)
{
    pid_t child = fork();
    if (child != 0)
        return child < 0 ? errno : ANSWER_GIVEN;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake_up }, NULL);
    const struct timeval period = { .tv_usec = CHECK_CALLER_US };
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    int fd;
    while ((fd = reopen(request, target, request->call.flags)) < 0 && errno == EINTR &&
           caller_is_waiting(&request->caller)) {
    }
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    caller_answer(&request->caller, give(request, fd));
    _exit(0);
}

static int open_without_waiting(const struct request *request, const struct target *target)
{
    int flags = request->call.flags;
    bool may_wait = !(flags & O_NONBLOCK);
    if (may_wait && S_ISFIFO(target->status.stx_mode))
        return open_in_child(request, target);
    auto_fd fd = reopen(request, target, flags | O_NONBLOCK);
    if (fd < 0)
        return may_wait && errno == EWOULDBLOCK ? open_in_child(request, target) : errno;
    if (may_wait && fcntl(fd, F_SETFL, flags) < 0)
        return errno;
    return give(request, fd_steal(&fd));
}

/* Without a /dev of its own, a command gets new terminals from the host's, and may use those. */
static int open_new_terminal(const struct request *request, const struct target *target)
{
    auto_fd master = reopen(request, target, request->call.flags);
    unsigned number;
    if (master < 0 || ioctl(master, TIOCGPTN, &number) < 0)
        return errno;
    char path[32];
    struct statx terminal;
    snprintf(path, sizeof path, "/dev/pts/%u", number);
    if (resolve_status(AT_FDCWD, path, &terminal))
        judge_note_terminal(request->broker->judge, &terminal);
    return give(request, fd_steal(&master));
}

static bool is_standard_device(const struct request *request, const char *path)
{
    for (const char *const *device = request->broker->orders.devices; *device; device++) {
        if (path_is_within(path, *device))
            return true;
    }
    return false;
}

/* To the broker /dev/tty is no terminal at all, so one of the caller's streams stands for it. */
static int read_own_terminal(const struct request *request)
{
    for (int fd = STDERR_FILENO; fd >= 0; fd--) {
        auto_target stream = TARGET_NONE;
        if (resolve(&request->view, fd, NULL, LAST_KEPT, &stream) == 0 &&
            S_ISCHR(stream.status.stx_mode) &&
            (path_is_within(stream.path, "/dev/pts") || g_str_equal(stream.path, "/dev/console")))
            return open_without_waiting(request, &stream);
    }
    return ENXIO;
}

static int open_existing(const struct request *request, const struct target *target)
{
    const struct broker *broker = request->broker;
    int flags = request->call.flags, mode = flags & O_ACCMODE;
    mode_t type = target->status.stx_mode & S_IFMT;
    bool changes = mode != O_RDONLY || (flags & O_TRUNC);
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return EEXIST;
    if ((flags & O_DIRECTORY) && type != S_IFDIR)
        return ENOTDIR;
    if (type == S_IFLNK)
        return ELOOP;
    if (type == S_IFDIR && (changes || (flags & O_CREAT)))
        return EISDIR;

    bool is_device = type == S_IFCHR && is_standard_device(request, target->path);
    bool is_output = file_table_contains(broker->outputs, &target->status);
    /* The caller's own Landlock domain lets it write these, and nothing else. */
    if ((mode == O_WRONLY || mode == O_RDWR) && (is_device || (is_output && type != S_IFREG)))
        return ANSWER_PASS_ON;
    if (!caller_is_waiting(&request->caller))
        return ESRCH;
    if (is_device && g_str_equal(target->path, "/dev/tty"))
        return read_own_terminal(request);
    if (type == S_IFCHR && !is_device && g_str_has_suffix(target->path, "/ptmx") &&
        path_is_within(target->path, "/dev"))
        return open_new_terminal(request, target);
    bool is_free = is_device || (is_output && mode == O_WRONLY) ||
                   (type == S_IFCHR && judge_is_own(broker->judge, &target->status));
    int refusal = is_free ? 0
                          : request_permit(request, changes ? "write" : "read",
                                           changes ? ACT_CHANGE : ACT_READ, target);
    return refusal ?: open_without_waiting(request, target);
}

/* It is judged as a new name in the folder, which it can get only by a link that is judged again.
 */
static int open_unnamed(const struct request *request, const struct target *folder)
{
    if (!S_ISDIR(folder->status.stx_mode))
        return ENOTDIR;
    struct target unnamed = { .folder = folder->file, .file = -1 };
    g_snprintf(unnamed.path, sizeof unnamed.path, "%s/#", folder->path[1] ? folder->path : "");
    return request_permit_new(request, ACT_MAKE, &unnamed)
               ?: give(request, reopen(request, folder, request->call.flags));
}

static int create(const struct request *request, const struct target *target)
{
    int refusal = request_permit_new(request, ACT_MAKE, target);
    if (refusal)
        return refusal;
    int fd = openat(target->folder, target->name, request->call.flags | O_EXCL | O_CLOEXEC,
                    (mode_t)request->call.values[0]);
    if (fd >= 0)
        judge_note_made(request->broker->judge, target, MADE_FILE);
    return give(request, fd);
}

static int open_once(struct request *request)
{
    int flags = request->call.flags;
    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL);
    auto_target target = TARGET_NONE;
    int failure = request_resolve(request, 0,
                                  is_exclusive         ? LAST_ENTRY
                                  : flags & O_NOFOLLOW ? LAST_KEPT
                                                       : LAST_FOLLOWED,
                                  0, &target);
    if ((flags & O_CREAT) && strchr(target.name, '/'))
        return EISDIR;
    if (failure)
        return failure;
    if (target.file < 0)
        return flags & O_CREAT ? create(request, &target) : ENOENT;
    return (flags & O_TMPFILE) == O_TMPFILE ? open_unnamed(request, &target)
                                            : open_existing(request, &target);
}

int serve_open(struct request *request)
{
    int flags = request->call.flags;
    if ((flags & O_CREAT) && (flags & O_DIRECTORY))
        return EINVAL;
    int answer = open_once(request);
    for (int attempt = 1; answer == EEXIST && !(flags & O_EXCL) && attempt < MAX_ATTEMPTS;
         attempt++)
        answer = open_once(request);
    return answer;
}
