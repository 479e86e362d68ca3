#include "sandbox/linux/host.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/linux/ruleset.h"

static void add_limit_below(GPtrArray *limits, int abi, const char *linux_version, const char *loss)
{
    if (ruleset_abi() < abi)
        g_ptr_array_add(limits, g_strdup_printf("Landlock ABI is %d; below %d (Linux %s) %s.",
                                                ruleset_abi(), abi, linux_version, loss));
}

void host_list_namespace_limits(GPtrArray *limits)
{
    if (ruleset_abi() == 0)
        add_limit_below(limits, 1, "5.13", "a command can write to FIFOs outside its roots");
    else
        add_limit_below(limits, ABI_REFER, "5.19", "files cannot be moved between folders");
    add_limit_below(limits, ABI_UNIX_SOCKETS, "7.1",
                    "a command without network gets no UNIX sockets but pairs, and one with "
                    "network reaches all of the host's");
}

void host_list_landlock_limits(GPtrArray *limits)
{
    add_limit_below(limits, ABI_REFER, "5.19", "files cannot be moved between folders");
    add_limit_below(
        limits, ABI_UNIX_SOCKETS, "7.1",
        "a command without network cannot connect even to its own UNIX sockets, and one "
        "with network reaches all of the host's");
}

static bool setting_is(const char *name, const char *value)
{
    g_autofree char *path = g_strconcat("/proc/sys/", name, NULL);
    g_autoptr(GString) text = file_read_bounded(path, 4096, NULL);
    return text && g_str_equal(g_strstrip(text->str), value);
}

/* By its words, because some of these messages are bubblewrap's. */
static bool is_about_namespaces(const GError *error)
{
    static const char *const steps[] = { "namespace", "setgroups", "id_map",     "id map",
                                         "loopback",  "/ slave",   "the mounts", "pivot_root" };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (strstr(error->message, steps[i]))
            return true;
    }
    return false;
}

static const char *explanation(const GError *error)
{
    if (access("/proc/self", F_OK) < 0)
        return HOST_PROC_REMEDY;
    if (!is_about_namespaces(error))
        return NULL;
    if (strstr(error->message, g_strerror(EROFS)))
        return "/proc is read-only, as inside another sandbox, so no user namespace can be set "
               "up";
    if (error->code == ENOSPC || setting_is("user/max_user_namespaces", "0"))
        return "A limit on namespaces is used up or is 0. Raise it: "
               "sysctl user.max_user_namespaces=15000, and look at the other user.max_* settings";
    if (geteuid() != 0 && setting_is("kernel/unprivileged_userns_clone", "0"))
        return "User namespaces are switched off for ordinary users. Switch them on: "
               "sysctl kernel.unprivileged_userns_clone=1";
    if (geteuid() != 0 && setting_is("kernel/apparmor_restrict_unprivileged_userns", "1"))
        return "AppArmor restricts user namespaces, as on Ubuntu 24.04. Give the program a profile "
               "with 'userns,' (see docs/reference/platforms.md), or lift the limit: "
               "sysctl kernel.apparmor_restrict_unprivileged_userns=0";
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0)
        return "A seccomp filter is in force, as in a container or another sandbox, and probably "
               "forbids namespaces. For Docker add --security-opt seccomp=unconfined "
               "--security-opt apparmor=unconfined, and on an Ubuntu host also run there: "
               "sysctl kernel.apparmor_restrict_unprivileged_userns=0";
    return "This may be a chroot, proot or container that allows no user namespace or mount";
}

void host_explain_namespaces(GError *error)
{
    const char *text = error ? explanation(error) : NULL;
    if (!text)
        return;
    g_autofree char *failure = error->message;
    error->message = g_strconcat(failure, ". ", text, NULL);
}
