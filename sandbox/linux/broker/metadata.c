/*
 * Sizes, modes, owners, times and attributes. Landlock covers only the first, so none of these
 * calls is ever passed on. The broker's working directory is /proc, for the calls that take no
 * folder.
 */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include "base/fd.h"
#include "sandbox/linux/broker/request.h"
#include "sandbox/linux/broker/tree.h"

/* The arguments that lie in the caller's memory. */
struct copies {
    struct timespec times[2];
    char name[XATTR_NAME_MAX + 1];
    void *value;
};

static int copy_times(const struct request *request, struct timespec times[2])
{
    uint64_t address = request->call.values[0];
    times[0] = times[1] = (struct timespec){ .tv_nsec = UTIME_NOW };
    if (!address)
        return 0;
    if (request->call.operation == OPERATION_UTIMENS)
        return caller_read(&request->caller, address, times, 2 * sizeof *times);
    struct utimbuf seconds = { 0 };
    struct timeval fine[2] = { 0 };
    bool is_fine = request->call.operation == OPERATION_UTIMES;
    int failure = is_fine ? caller_read(&request->caller, address, fine, sizeof fine)
                          : caller_read(&request->caller, address, &seconds, sizeof seconds);
    if (!is_fine) {
        fine[0].tv_sec = seconds.actime;
        fine[1].tv_sec = seconds.modtime;
    }
    for (size_t i = 0; i < 2; i++) {
        if (fine[i].tv_usec < 0 || fine[i].tv_usec >= G_USEC_PER_SEC)
            return EINVAL;
        TIMEVAL_TO_TIMESPEC(&fine[i], &times[i]);
    }
    return failure;
}

static int copy_attribute(const struct request *request, struct copies *copies)
{
    const uint64_t *values = request->call.values;
    int failure = caller_read_text(&request->caller, values[0], copies->name, sizeof copies->name);
    if (failure || request->call.operation == OPERATION_REMOVEXATTR)
        return failure == ENAMETOOLONG ? ERANGE : failure;
    if (values[2] > XATTR_SIZE_MAX)
        return E2BIG;
    copies->value = g_malloc(values[2]);
    return caller_read(&request->caller, values[1], copies->value, values[2]);
}

/* Not truncate(), which would wait for the holder of a lease. */
static int set_size(const struct target *target, const char *link, off_t size)
{
    if (!S_ISREG(target->status.stx_mode))
        return S_ISDIR(target->status.stx_mode) ? EISDIR : EINVAL;
    auto_fd fd = open(link, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return answer_for(fd < 0 ? -1 : ftruncate(fd, size));
}

static int apply(const struct call *call, const struct target *target, const struct copies *copies)
{
    const struct procfs_link link = procfs_link_to(target->file);
    const uint64_t *values = call->values;
    if (call->operation == OPERATION_TRUNCATE)
        return set_size(target, link.text, (off_t)values[0]);
    if (call->operation == OPERATION_CHMOD)
        return S_ISLNK(target->status.stx_mode) ? EOPNOTSUPP
                                                : answer_for(chmod(link.text, (mode_t)values[0]));
    if (call->operation == OPERATION_CHOWN)
        return answer_for(
            fchownat(target->file, "", (uid_t)values[0], (gid_t)values[1], AT_EMPTY_PATH));
    if (call->operation == OPERATION_SETXATTR)
        return answer_for(
            setxattr(link.text, copies->name, copies->value, values[2], (int)values[3]));
    if (call->operation == OPERATION_REMOVEXATTR)
        return answer_for(removexattr(link.text, copies->name));
    return answer_for(utimensat(target->file, "", copies->times, AT_EMPTY_PATH));
}

int serve_metadata(struct request *request)
{
    static const char *const verbs[] = {
        [OPERATION_TRUNCATE] = "truncate",
        [OPERATION_CHMOD] = "change the mode of",
        [OPERATION_CHOWN] = "change the owner of",
        [OPERATION_UTIME... OPERATION_UTIMENS] = "change the times of",
        [OPERATION_SETXATTR... OPERATION_REMOVEXATTR] = "change an attribute of",
    };
    const struct call *call = &request->call;
    if (call->flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return EINVAL;
    struct copies copies = { 0 };
    int answer = call->operation >= OPERATION_SETXATTR ? copy_attribute(request, &copies)
                 : call->operation >= OPERATION_UTIME  ? copy_times(request, copies.times)
                                                       : 0;
    G_GNUC_UNUSED g_autofree void *value = copies.value;
    auto_target target = TARGET_NONE;
    enum last_link last = call->flags & AT_SYMLINK_NOFOLLOW ? LAST_KEPT : LAST_FOLLOWED;
    answer = answer ?: request_resolve(request, 0, last, call->flags, &target);
    if (answer || target.file < 0)
        return answer ?: ENOENT;
    return request_permit(request, verbs[call->operation], ACT_CHANGE, &target)
               ?: apply(call, &target, &copies);
}

/* Landlock would call everything writable. A question is no denial, and its answer guards nothing.
 */
int serve_access(struct request *request)
{
    int flags = request->call.flags;
    auto_target target = TARGET_NONE;
    if (request_resolve(request, 0, flags & AT_SYMLINK_NOFOLLOW ? LAST_KEPT : LAST_FOLLOWED, flags,
                        &target) ||
        target.file < 0 || !(S_ISREG(target.status.stx_mode) || S_ISDIR(target.status.stx_mode)) ||
        g_str_equal(target.path, SHARED_MEMORY) ||
        file_table_contains(request->broker->outputs, &target.status))
        return ANSWER_PASS_ON;
    return judge_by_this_name(request->broker->judge, &target) == RULING_ALLOWED ? ANSWER_PASS_ON
                                                                                 : EROFS;
}
