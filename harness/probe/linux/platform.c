#include "harness/probe/platform.h"

#include <fcntl.h>
#include <mqueue.h>
#include <sys/mount.h>
#include <sys/xattr.h>

/* The program is carried inside ours, so that there is no second file to install or to lose. */
__asm__(".pushsection .rodata\n"
        "probe_program_start: .incbin \"permatrix-probe\"\n"
        "probe_program_end:\n"
        ".popsection");
extern const char probe_program_start[] __attribute__((visibility("hidden")));
extern const char probe_program_end[] __attribute__((visibility("hidden")));

GBytes *platform_probe_program(void)
{
    return g_bytes_new_static(probe_program_start,
                              (guintptr)probe_program_end - (guintptr)probe_program_start);
}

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

bool platform_has_attribute(const char *path, const char *name)
{
    return getxattr(path, name, NULL, 0) >= 0;
}
