#include "sandbox/linux/mounts.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/linux/launch.h"
#include "sandbox/linux/streams.h"

enum {
    HARMLESS = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV
};

static const char *const DEVICES[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", CONSOLE_PATH,
};
enum {
    DEVICE_COUNT = sizeof DEVICES / sizeof *DEVICES
};

static void restrict_tree(int tree, unsigned attributes, unsigned flags, const char *path)
{
    struct mount_attr change = { .attr_set = attributes };
    if (syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | flags, &change, sizeof change) < 0)
        launch_fail("cannot restrict the mount of %s", path);
}

static int clone_tree(int source)
{
    int flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;
    return source < 0 ? -1 : (int)syscall(SYS_open_tree, source, "", flags);
}

/* A detached copy of what is at the path, with all that is mounted under it. */
static int copy_tree(const char *path, int open_flags, unsigned attributes)
{
    auto_fd source = launch_open_real(path, O_PATH | open_flags);
    int tree = clone_tree(source);
    if (tree < 0)
        launch_fail("cannot bind %s", path);
    if (attributes)
        restrict_tree(tree, attributes, AT_RECURSIVE, path);
    return tree;
}

/* A detached, new file system with at most one option, or -1. */
static int new_tree(const char *type, const char *key, const char *value, unsigned attributes)
{
    auto_fd context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    if (context < 0 ||
        (key && syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, key, value, 0) < 0) ||
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

static bool attach_at(int tree, int target)
{
    int flags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
    return tree >= 0 && target >= 0 && syscall(SYS_move_mount, tree, "", target, "", flags) == 0;
}

static void attach(int tree, const char *path, int open_flags)
{
    auto_fd target = tree < 0 ? -1 : launch_open_real(path, O_PATH | open_flags);
    if (!attach_at(tree, target))
        launch_fail("cannot mount on %s", path);
}

/* For paths in a tmpfs of ours. A failure shows in the step that needs the result. */
static void make_parents(const char *path)
{
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0755);
    }
}

static void make_mount_point(const char *path, enum file_kind kind)
{
    make_parents(path);
    if (kind == FILE_OTHER)
        mknod(path, S_IFREG, 0);
    else
        mkdir(path, 0755);
}

static bool is_private_device(const char *path)
{
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        if (strcmp(path, DEVICES[i]) == 0)
            return true;
    }
    return strcmp(path, "/dev") == 0 || path_is_within(path, "/dev/pts");
}

bool mounts_skip_rule(const struct plan_rule *rule)
{
    return (rule->access != ACCESS_DENY && path_is_within(rule->path, "/proc")) ||
           (rule->access == ACCESS_READ && is_private_device(rule->path));
}

static bool needs_mount(const struct plan_rule *rule)
{
    return rule->kind != FILE_MISSING && !mounts_skip_rule(rule);
}

static void copy_granted(const struct plan *plan, int *trees)
{
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        /* No mount makes a device read-only, so it takes a write entry to open one at all. */
        unsigned attributes = HARMLESS | MOUNT_ATTR_RDONLY;
        if (rule->access == ACCESS_WRITE)
            attributes = path_is_within(rule->path, "/dev") ? MOUNT_ATTR_NOSUID : HARMLESS;
        bool granted = rule->access != ACCESS_DENY && needs_mount(rule);
        trees[i] = granted ? copy_tree(rule->path, 0, attributes) : -1;
    }
}

static const char *find_terminal(char *path, size_t size)
{
    for (int fd = 0; fd < 3; fd++) {
        if (streams_is_terminal(fd) && ttyname_r(fd, path, size) == 0)
            return path;
    }
    return NULL;
}

/* A read-only mount still lets a device be written, but keeps its owner from changing the node. */
static void copy_devices(int *devices)
{
    char terminal[64];
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        bool is_console = strcmp(DEVICES[i], CONSOLE_PATH) == 0;
        const char *source = is_console ? find_terminal(terminal, sizeof terminal) : DEVICES[i];
        bool exists = source && access(source, F_OK) == 0;
        devices[i] = exists ? copy_tree(source, 0, MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY) : -1;
    }
}

static void pin(const char *path)
{
    auto_fd tree = copy_tree(path, O_NOFOLLOW, 0);
    attach(tree, path, O_NOFOLLOW);
}

/*
 * A name cannot be renamed or removed while it is a mount point anywhere in the namespace. These
 * mounts go on the original tree, which the writable copies then cover, so that moving files in
 * and out of a pinned folder does not fail with EXDEV.
 */
static void attach_pins(const struct plan *plan)
{
    for (size_t i = 0; i < plan->pins->len; i++)
        pin(g_array_index(plan->pins, struct plan_pin, i).path);
}

/*
 * Read-only, because uid 0 needs no capability to write /proc/sys. A container that masks parts of
 * its /proc allows no new one; there the host's stays, and shows nothing that ptrace rules guard.
 */
static int make_proc(void)
{
    unsigned attributes = HARMLESS | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY;
    int tree = new_tree("proc", NULL, NULL, attributes);
    return tree >= 0 ? tree : copy_tree("/proc", 0, attributes);
}

/* Returns the new root's tmpfs if there is one, or -1. */
static int restrict_root(enum path_access access)
{
    auto_fd root = open("/", O_PATH | O_CLOEXEC);
    restrict_tree(root, HARMLESS | (access == ACCESS_WRITE ? 0 : MOUNT_ATTR_RDONLY), AT_RECURSIVE,
                  "/");
    if (access != ACCESS_DENY)
        return -1;
    /* The old root has to stay, for the pins. Covered at its top, it is beyond any "..". */
    int tree = new_tree("tmpfs", "mode", "755", HARMLESS);
    attach(tree, "/", 0);
    if (fchdir(tree) < 0 || chroot(".") < 0 || mkdir("/dev", 0755) < 0 || mkdir("/proc", 0755) < 0)
        launch_fail("cannot enter the empty root");
    return tree;
}

/* It can be copied only while it is mounted, so it lies under the private /dev. */
static int make_blank(void)
{
    auto_fd stock = new_tree("tmpfs", NULL, NULL, HARMLESS);
    attach(stock, "/dev", 0);
    int blank =
        mknodat(stock, "denied", S_IFREG, 0) < 0 ? -1 : openat(stock, "denied", O_PATH | O_CLOEXEC);
    if (blank < 0)
        launch_fail("cannot make the cover for denied files");
    restrict_tree(stock, MOUNT_ATTR_RDONLY, 0, "/dev");
    return blank;
}

static bool denies_files(const struct plan *plan)
{
    for (size_t i = 0; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access == ACCESS_DENY && rule->kind == FILE_OTHER)
            return true;
    }
    return false;
}

static void attach_dev(int *devices)
{
    static const char *const links[][2] = {
        { "fd", "/proc/self/fd" },       { "stdin", "/proc/self/fd/0" },
        { "stdout", "/proc/self/fd/1" }, { "stderr", "/proc/self/fd/2" },
        { "ptmx", "pts/ptmx" },
    };
    auto_fd dev = new_tree("tmpfs", "mode", "755", HARMLESS);
    attach(dev, "/dev", 0);
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        if (devices[i] >= 0) {
            mknod(DEVICES[i], S_IFREG, 0);
            attach(devices[i], DEVICES[i], 0);
            fd_close(&devices[i]);
        }
    }
    bool made = mkdirat(dev, "shm", 01777) == 0 && mkdirat(dev, "pts", 0755) == 0;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        made = made && symlinkat(links[i][1], dev, links[i][0]) == 0;
    if (!made)
        launch_fail("cannot fill /dev");
    auto_fd pts = new_tree("devpts", "ptmxmode", "666", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    attach(pts, "/dev/pts", 0);
}

static int make_mask(const struct plan *plan, size_t index, int blank)
{
    if (plan_rule_at(plan, index)->kind == FILE_OTHER)
        return clone_tree(blank);
    return new_tree("tmpfs", "mode", plan_rule_has_inner(plan, index) ? "111" : "0", HARMLESS);
}

static void attach_rules(const struct plan *plan, int *trees, int blank)
{
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (!needs_mount(rule))
            continue;
        if (rule->outer == ACCESS_DENY || path_is_within(rule->path, "/dev"))
            make_mount_point(rule->path, rule->kind);
        if (rule->access == ACCESS_DENY)
            trees[i] = make_mask(plan, i, blank);
        attach(trees[i], rule->path, 0);
        /* Only a folder's mask is still needed, to be sealed once it is filled. */
        if (rule->access != ACCESS_DENY || rule->kind == FILE_OTHER)
            fd_close(&trees[i]);
    }
}

static void fill_and_seal_masks(const struct plan *plan, const char *cwd, int *trees)
{
    for (size_t i = 0; i < plan->links->len; i++) {
        const struct waypoint *link = &g_array_index(plan->links, struct waypoint, i);
        make_parents(link->path);
        if (symlink(link->target, link->path) < 0 && errno != EEXIST)
            launch_fail("cannot make the symlink %s", link->path);
    }
    if (plan_rule_for(plan, cwd)->access == ACCESS_DENY)
        make_mount_point(cwd, FILE_FOLDER);
    for (size_t i = 0; i < plan->rules->len; i++) {
        if (trees[i] >= 0)
            restrict_tree(trees[i], MOUNT_ATTR_RDONLY, 0, plan_rule_at(plan, i)->path);
        fd_close(&trees[i]);
    }
}

int mounts_build(const struct plan *plan, const char *cwd)
{
    /* Otherwise what the host mounts later would arrive here, writable. */
    if (syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        launch_fail("cannot detach the mounts from the host's");
    mode_t mask = umask(0);
    int devices[DEVICE_COUNT];
    g_autofree int *trees = g_new(int, plan->rules->len);
    copy_granted(plan, trees);
    copy_devices(devices);
    auto_fd proc = make_proc();

    attach_pins(plan);
    trees[0] = restrict_root(plan_rule_at(plan, 0)->access);
    attach(proc, "/proc", 0);
    auto_fd blank = denies_files(plan) ? make_blank() : -1;
    attach_dev(devices);
    attach_rules(plan, trees, blank);
    fill_and_seal_masks(plan, cwd, trees);
    umask(mask);
    return fd_steal(&proc);
}

void mounts_finish_bwrap(const char *const *symlinks)
{
    /* Bubblewrap's own mount namespace may belong to an outer user namespace. */
    if (unshare(CLONE_NEWNS) < 0)
        launch_fail("cannot take the mounts over from bubblewrap");
    for (; *symlinks; symlinks++)
        pin(*symlinks);
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        struct statx status;
        auto_fd device = launch_open_real(DEVICES[i], O_PATH);
        if (device >= 0 && statx(device, "", AT_EMPTY_PATH, 0, &status) == 0 &&
            (status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
            restrict_tree(device, MOUNT_ATTR_RDONLY, 0, DEVICES[i]);
    }
}
