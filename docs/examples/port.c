/*
 * A sandbox built in four steps, for docs/guide/sandbox.md. It is a lesson: do not rely on it.
 *
 *     port STEPS WORKSPACE COMMAND...     takes the first STEPS of them, then runs the command
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/securebits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *workspace;

/* A sandbox that is half set up must not run the command. */
static void must(bool worked, const char *what)
{
    if (!worked)
        err(1, "cannot %s", what);
}

static void tell_kernel(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    must(file && fputs(text, file) >= 0 && fclose(file) == 0, "map our ids");
}

static void remount(const char *path, struct mount_attr change)
{
    must(mount(path, path, NULL, MS_BIND | MS_REC, NULL) == 0, "bind a folder");
    must(mount_setattr(AT_FDCWD, path, 0, &change, sizeof change) == 0, "change a mount");
}

static void confine_writes(void)
{
    char uid_map[32], gid_map[32];
    snprintf(uid_map, sizeof uid_map, "%u %u 1", geteuid(), geteuid());
    snprintf(gid_map, sizeof gid_map, "%u %u 1", getegid(), getegid());
    must(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "make namespaces");
    tell_kernel("/proc/self/setgroups", "deny");
    tell_kernel("/proc/self/uid_map", uid_map);
    tell_kernel("/proc/self/gid_map", gid_map);
    /* Or root would keep the right to undo the mounts. */
    must(prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED) == 0, "disarm root");

    struct mount_attr all = { .attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE };
    must(mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &all, sizeof all) == 0, "protect /");
    remount("/tmp", (struct mount_attr){ .attr_clr = MOUNT_ATTR_RDONLY });
    remount(workspace, (struct mount_attr){ .attr_clr = MOUNT_ATTR_RDONLY });
    /* The old working directory lies on the mount underneath. */
    must(chdir(workspace) == 0, "enter the workspace");
}

static void protect_git(void)
{
    remount(".git", (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY });
}

static void cut_network(void)
{
    must(unshare(CLONE_NEWNET) == 0, "leave the network");
}

/* What is already open is subject to none of the above. */
static void close_descriptors(void)
{
    must(close_range(STDERR_FILENO + 1, ~0U, 0) == 0, "close descriptors");
}

static void (*const steps[])(void) = { confine_writes, protect_git, cut_network,
                                       close_descriptors };

int main(int argc, char **argv)
{
    char *end = NULL;
    size_t count = argc > 3 ? strtoul(argv[1], &end, 10) : 0;
    if (!end || end == argv[1] || *end || count > sizeof steps / sizeof *steps)
        errx(2, "usage: port STEPS WORKSPACE COMMAND..., where STEPS is 0 to 4");
    workspace = argv[2];
    for (size_t i = 0; i < count; i++)
        steps[i]();
    execvp(argv[3], argv + 3);
    err(errno == ENOENT ? 127 : 126, "%s", argv[3]);
}
