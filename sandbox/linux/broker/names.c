/* Making, linking, removing and moving names for the caller. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/linux/broker/request.h"

int serve_make(struct request *request)
{
    const struct call *call = &request->call;
    char text[PATH_MAX];
    auto_target target = TARGET_NONE;
    bool is_folder = call->operation == OPERATION_MKDIR;
    int answer = call->operation == OPERATION_SYMLINK
                     ? caller_read_text(&request->caller, call->values[0], text, sizeof text)
                     : 0;
    answer = answer ?: request_resolve(request, 0, LAST_ENTRY, 0, &target);
    answer = answer ?: request_permit_new(request, is_folder ? ACT_MAKE_FOLDER : ACT_MAKE, &target);
    if (answer)
        return answer;
    if (is_folder)
        answer = answer_for(mkdirat(target.folder, target.name, (mode_t)call->values[0]));
    else if (call->operation == OPERATION_SYMLINK)
        answer = answer_for(symlinkat(text, target.folder, target.name));
    else
        answer = answer_for(
            syscall(SYS_mknodat, target.folder, target.name, call->values[0], call->values[1]));
    if (!answer)
        judge_note_made(request->broker->judge, &target, is_folder ? MADE_FOLDER : MADE_FILE);
    return answer;
}

int serve_link(struct request *request)
{
    struct judge *judge = request->broker->judge;
    int flags = request->call.flags;
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return EINVAL;
    auto_target from = TARGET_NONE;
    auto_target to = TARGET_NONE;
    int answer = request_resolve(request, 0, flags & AT_SYMLINK_FOLLOW ? LAST_FOLLOWED : LAST_KEPT,
                                 flags, &from);
    if (answer || from.file < 0)
        return answer ?: ENOENT;
    answer = request_resolve(request, 1, LAST_ENTRY, 0, &to);
    if (answer || to.file >= 0)
        return answer ?: EEXIST;
    if (S_ISDIR(from.status.stx_mode))
        return EPERM;
    if ((answer = request_permit(request, "create", ACT_MAKE, &to)))
        return answer;
    enum ruling ruling = judge_by_this_name(judge, &from);
    /* As across mounts, which git and package managers take as the sign to copy. */
    if (ruling != RULING_ALLOWED)
        return request_deny(request, "link", from.path, ruling) == EACCES ? EACCES : EXDEV;
    if (linkat(request->broker->procfs.root, procfs_link_to(from.file).text, to.folder, to.name,
               AT_SYMLINK_FOLLOW) < 0)
        return errno;
    judge_note_linked(judge, &from);
    return 0;
}

static bool is_dots(const struct target *target)
{
    size_t length = strcspn(target->name, "/");
    return length <= 2 && strspn(target->name, ".") == length;
}

int serve_unlink(struct request *request)
{
    auto_target target = TARGET_NONE;
    int answer = request_resolve(request, 0, LAST_ENTRY, 0, &target);
    if (answer || target.file < 0)
        return answer ?: ENOENT;
    /* The kernel refuses "." and ".." in words of its own. */
    if (!is_dots(&target) && (answer = request_permit(request, "remove", ACT_REMOVE, &target)))
        return answer;
    if (unlinkat(target.folder, target.name, request->call.flags) < 0)
        return errno;
    judge_note_removed(request->broker->judge, &target);
    return 0;
}

static int permit_move(const struct request *request, const struct target *from,
                       const struct target *to)
{
    char culprit[PATH_MAX];
    enum ruling ruling = judge_move(request->broker->judge, from, to, culprit);
    return ruling == RULING_ALLOWED ? 0 : request_deny(request, "rename", culprit, ruling);
}

int serve_rename(struct request *request)
{
    unsigned flags = request->call.flags;
    if (flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE))
        return EINVAL;
    auto_target from = TARGET_NONE;
    auto_target to = TARGET_NONE;
    int answer = request_resolve(request, 0, LAST_ENTRY, 0, &from)
                     ?: request_resolve(request, 1, LAST_ENTRY, 0, &to);
    if (answer)
        return answer;
    if (from.file < 0 || (to.file < 0 && (flags & RENAME_EXCHANGE)))
        return ENOENT;
    if (to.file >= 0 && (flags & RENAME_NOREPLACE))
        return EEXIST;
    if (is_dots(&from) || is_dots(&to))
        return EBUSY;
    if (!caller_is_waiting(&request->caller))
        return ESRCH;
    answer = permit_move(request, &from, &to);
    if (!answer && (flags & RENAME_EXCHANGE))
        answer = permit_move(request, &to, &from);
    answer = answer ?: answer_for(renameat2(from.folder, from.name, to.folder, to.name, flags));
    if (!answer)
        judge_note_moved(request->broker->judge, &from, &to);
    return answer;
}
