#include "sandbox/linux/host.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"

static bool setting_is(const char *name, const char *value)
{
    g_autofree char *path = g_strconcat("/proc/sys/", name, NULL);
    g_autoptr(GString) text = file_read_bounded(path, 4096, NULL);
    return text && g_str_equal(g_strstrip(text->str), value);
}

static const char *explanation(const GError *error)
{
    bool is_full = strstr(error->message, g_strerror(ENOSPC));
    bool is_refused = strstr(error->message, g_strerror(EPERM)) ||
                      strstr(error->message, g_strerror(EACCES)) ||
                      strstr(error->message, "namespace");
    if (access("/proc/self", F_OK) < 0)
        return "/proc is not mounted, and user namespaces are set up through it. Mount it: "
               "mount -t proc proc /proc";
    if (!is_full && !is_refused)
        return NULL;
    if (is_full || setting_is("user/max_user_namespaces", "0"))
        return "A limit on namespaces is used up or is 0. Raise it: "
               "sysctl user.max_user_namespaces=15000, and look at the other user.max_* settings";
    if (geteuid() != 0 && setting_is("kernel/unprivileged_userns_clone", "0"))
        return "User namespaces are switched off for ordinary users. Switch them on: "
               "sysctl kernel.unprivileged_userns_clone=1";
    if (geteuid() != 0 && setting_is("kernel/apparmor_restrict_unprivileged_userns", "1"))
        return "AppArmor restricts user namespaces, as on Ubuntu 24.04. Give the program a profile "
               "with 'userns,' (see docs/sandbox.md), or lift the limit: "
               "sysctl kernel.apparmor_restrict_unprivileged_userns=0";
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0)
        return "A seccomp filter is in force, as in a container or another sandbox, and probably "
               "forbids namespaces. For Docker add --security-opt seccomp=unconfined "
               "--security-opt apparmor=unconfined; --backend landlock needs no namespace";
    return "This may be a chroot, proot or container that allows no user namespace or mount; "
           "--backend landlock needs neither";
}

void host_explain_namespaces(GError *error)
{
    const char *text = error ? explanation(error) : NULL;
    if (!text)
        return;
    g_autofree char *failure = error->message;
    error->message = g_strconcat(failure, ". ", text, NULL);
}
