/*
 * POSIX has no namespaces, no mounts of one's own, and no way to make a host seem worse.
 *
 * This should serve any Unix whose `ps` takes BSD options. `make build/posix/permatrix` builds it
 * on Linux, where the tests put the whole matrix and the faulty targets through it. It has never
 * been run on macOS. Its limits:
 *
 * - It has no isolated world, so it runs only with `--no-isolation`: as an ordinary user, on a
 *   machine that you will throw away. As on Linux with that option, changes to files are seen only
 *   in the scratch folder, the user's login shell must be bash, and cells that need a bad host or
 *   files in `/etc` are `unsupported`, and give status 3 unless a baseline lists them.
 * - It finds a world's processes with `ps`: its descendants, those whose `HOME` is in the world,
 *   and theirs. A daemon that has both lost its parent and dropped `HOME` is not ended, and nor is
 *   an orphan whose environment the system hides. Cells that ask whether a process outlives the
 *   target are therefore `unsupported`.
 */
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
