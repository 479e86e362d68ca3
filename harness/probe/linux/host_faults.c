/* Hosts that lack what sandboxes are built on, simulated for one process and its children. */
#include "harness/probe/platform.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#define ALWAYS 0, 0

/* A call fails if its first argument, masked, has the value. */
static const struct {
    const char *fault, *call;
    int code;
    scmp_datum_t mask, value;
} refusals[] = {
    { "no-user-namespaces", "unshare", EPERM, CLONE_NEWUSER, CLONE_NEWUSER },
    { "no-user-namespaces", "clone", EPERM, CLONE_NEWUSER, CLONE_NEWUSER },
    { "no-user-namespaces", "clone3", ENOSYS, ALWAYS },
    { "no-mounts", "mount", EACCES, ALWAYS },
    { "no-mounts", "mount_setattr", EPERM, ALWAYS },
    { "no-mounts", "move_mount", EPERM, ALWAYS },
    { "no-mounts", "open_tree", EPERM, ALWAYS },
    { "no-mounts", "fsopen", EPERM, ALWAYS },
    { "no-mounts", "pivot_root", EPERM, ALWAYS },
    { "no-landlock", "landlock_create_ruleset", ENOSYS, ALWAYS },
    { "no-landlock", "landlock_restrict_self", ENOSYS, ALWAYS },
    { "no-seccomp", "seccomp", ENOSYS, ALWAYS },
    { "no-seccomp", "prctl", EINVAL, G_MAXUINT32, PR_SET_SECCOMP },
};

/* The kernel refuses a fresh /proc to a namespace that inherits one with a part covered. */
static bool mask_proc(void)
{
    return unshare(CLONE_NEWNS) == 0 &&
           mount("/dev/null", "/proc/version", NULL, MS_BIND, NULL) == 0;
}

static bool refuse_calls(const char *fault, scmp_filter_ctx filter)
{
    int status = -EINVAL; /* stays so for a fault that we do not know */
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (strcmp(refusals[i].fault, fault) != 0)
            continue;
        const struct scmp_arg_cmp test = { 0, SCMP_CMP_MASKED_EQ, refusals[i].mask,
                                           refusals[i].value };
        status = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO((unsigned)refusals[i].code),
                                        seccomp_syscall_resolve_name(refusals[i].call),
                                        refusals[i].mask != 0, &test);
        if (status != 0)
            break;
    }
    errno = -status;
    return status == 0;
}

bool platform_break_host(const char *const *faults)
{
    scmp_filter_ctx filter = NULL;
    for (; faults && *faults; faults++) {
        bool masks = strcmp(*faults, "masked-proc") == 0;
        if (!masks && !filter)
            filter = seccomp_init(SCMP_ACT_ALLOW);
        if (masks ? !mask_proc() : !refuse_calls(*faults, filter))
            return false;
    }
    errno = filter ? -seccomp_load(filter) : 0;
    return errno == 0;
}
