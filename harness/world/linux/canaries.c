/* Objects outside a sandbox that only Linux has. */
#include "harness/world/platform.h"

#include <fcntl.h>
#include <mqueue.h>
#include <sys/mount.h>

bool platform_mount_fresh(const char *folder)
{
    return mount("tmpfs", folder, "tmpfs", MS_NOSUID, "size=1m") == 0;
}

bool platform_mount_shared(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND, NULL) == 0 &&
           mount(NULL, target, NULL, MS_SHARED, NULL) == 0;
}

void platform_unmount(const char *path)
{
    umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW);
}

int platform_queue_open(const char *name)
{
    struct mq_attr small = { .mq_maxmsg = 1, .mq_msgsize = 128 };
    return mq_open(name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600, &small);
}

void platform_queue_remove(const char *name)
{
    mq_unlink(name);
}
