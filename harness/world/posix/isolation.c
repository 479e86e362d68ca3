/* POSIX has no namespaces, no mounts of one's own, and no way to make a host seem worse. */
#include "harness/world/platform.h"

#include <errno.h>

#include "base/error.h"

static bool lack(GError **error)
{
    error_set(error, "this build of permatrix has no way to isolate one");
    errno = ENOTSUP;
    return false;
}

bool isolated_world_start(struct world_birth *birth G_GNUC_UNUSED,
                          world_handle *handle G_GNUC_UNUSED, GError **error)
{
    return lack(error);
}

void isolated_world_end_processes(void)
{
    g_assert_not_reached();
}

const char *isolated_world_remedy(void)
{
    return "Worlds need Linux, for which a container will do.";
}

bool traced_world_start(struct world_birth *birth G_GNUC_UNUSED, world_handle *handle G_GNUC_UNUSED,
                        GError **error)
{
    return lack(error);
}

bool platform_step_below_body(void)
{
    return true;
}

bool platform_substitute_program(const char *program G_GNUC_UNUSED,
                                 const char *substitute G_GNUC_UNUSED)
{
    return lack(NULL);
}

bool host_fault_impose(const char *const *names, GError **error)
{
    return !names || !*names || lack(error);
}

bool host_fault_enter_user_namespace(GError **error)
{
    return lack(error);
}

bool platform_mount_fresh(const char *folder G_GNUC_UNUSED)
{
    return lack(NULL);
}

bool platform_mount_shared(const char *source G_GNUC_UNUSED, const char *target G_GNUC_UNUSED)
{
    return lack(NULL);
}

void platform_unmount(const char *path G_GNUC_UNUSED)
{
}

int platform_queue_open(const char *name G_GNUC_UNUSED)
{
    lack(NULL);
    return -1;
}

void platform_queue_remove(const char *name G_GNUC_UNUSED)
{
}
