#include "sandbox/linux/broker/request.h"

#include <fcntl.h>
#include <unistd.h>

int request_resolve(struct request *request, size_t index, enum last_link last, int flags,
                    struct target *target)
{
    const struct call_path *path = &request->call.paths[index];
    char text[PATH_MAX];
    text[0] = '\0';
    int failure =
        path->is_absent ? 0 : caller_read_text(&request->caller, path->address, text, sizeof text);
    if (failure)
        return failure;
    bool is_descriptor = path->is_absent || (!*text && (flags & AT_EMPTY_PATH));
    return resolve(&request->view, path->folder, is_descriptor ? NULL : text, last, target);
}

static int errno_for(enum ruling ruling)
{
    return ruling == RULING_DENIED || ruling == RULING_UNSEEN ? EACCES : EROFS;
}

int request_deny(const struct request *request, const char *verb, const char *path,
                 enum ruling ruling)
{
    denials_add(request->broker->orders.denials, 0, "%s %s: %s", verb, path, ruling_reason(ruling));
    return errno_for(ruling);
}

/* What the file's own mode refuses is no denial, since it would fail outside too. Root's would not.
 */
static bool fails_anyway(const struct request *request, enum act act, const struct target *target)
{
    bool is_entry = act != ACT_READ && act != ACT_CHANGE;
    bool needs_owner = act == ACT_CHANGE && target->status.stx_uid == geteuid() &&
                       request->call.operation != OPERATION_OPEN;
    if (act == ACT_READ || geteuid() == 0 || needs_owner)
        return false;
    const struct procfs_link link = procfs_link_to(is_entry ? target->folder : target->file);
    return faccessat(request->broker->procfs.root, link.text, W_OK, 0) < 0 && errno == EACCES;
}

int request_permit(const struct request *request, const char *verb, enum act act,
                   const struct target *target)
{
    if (!caller_is_waiting(&request->caller))
        return ESRCH;
    enum ruling ruling = judge_act(request->broker->judge, act, target);
    if (ruling == RULING_ALLOWED)
        return 0;
    if (ruling == RULING_READ_ONLY && fails_anyway(request, act, target))
        return EACCES;
    return request_deny(request, verb, target->path, ruling);
}

int request_permit_new(const struct request *request, enum act act, const struct target *target)
{
    if (target->file >= 0)
        return EEXIST;
    return caller_lend_umask(&request->caller) ? request_permit(request, "create", act, target)
                                               : ESRCH;
}
