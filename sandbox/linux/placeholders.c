#include "sandbox/linux/placeholders.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/linux/launch.h"

enum {
    LOCK_ATTEMPTS = 5000,
    LOCK_PAUSE_US = 1000,
    GUARD_STACK_BYTES = 64 * 1024
};

struct placeholder {
    char *folder;
    char *name;
    int lock;
};

struct placeholders {
    GArray *held; /* of struct placeholder */
    pid_t guard;
    void *guard_stack;
    int launcher; /* a pidfd of this process */
    int control;
};

static bool is_still_there(int folder, const struct placeholder *placeholder, struct stat *locked)
{
    struct stat named;
    return fstat(placeholder->lock, locked) == 0 &&
           fstatat(folder, placeholder->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           named.st_dev == locked->st_dev && named.st_ino == locked->st_ino;
}

/* The owner of a folder could give itself the right to write. */
static bool is_out_of_reach(const char *folder)
{
    struct stat status;
    if (access(folder, W_OK) == 0)
        return false;
    return errno == EROFS || errno == EPERM ||
           (errno == EACCES && stat(folder, &status) == 0 && status.st_uid != geteuid());
}

void placeholders_drop_needless(struct plan *plan)
{
    for (size_t i = plan->rules->len; i-- > 0;) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        g_autofree char *folder =
            rule->kind == FILE_MISSING ? g_path_get_dirname(rule->path) : NULL;
        if (folder && is_out_of_reach(folder))
            g_array_remove_index(plan->rules, i);
    }
}

/* Sets errno on failure. */
static bool hold(struct placeholder *placeholder)
{
    auto_fd folder = launch_open_real(placeholder->folder, O_PATH | O_DIRECTORY);
    if (folder < 0)
        return false;
    /* It takes another round only when a sandbox that is ending removes the folder meanwhile. */
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (mkdirat(folder, placeholder->name, PLACEHOLDER_MODE) < 0 && errno != EEXIST)
            return false;
        placeholder->lock =
            openat(folder, placeholder->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (placeholder->lock < 0 && errno != ENOENT)
            return false;
        struct stat status;
        if (placeholder->lock >= 0 && flock(placeholder->lock, LOCK_SH | LOCK_NB) == 0 &&
            is_still_there(folder, placeholder, &status))
            return true;
        fd_close(&placeholder->lock);
        usleep(LOCK_PAUSE_US);
    }
    errno = EBUSY;
    return false;
}

/* Also runs in the guard, so it must not allocate. */
static void give_up(struct placeholder *placeholder)
{
    if (flock(placeholder->lock, LOCK_EX | LOCK_NB) == 0) {
        struct stat status;
        auto_fd folder = launch_open_real(placeholder->folder, O_PATH | O_DIRECTORY);
        bool is_ours =
            is_still_there(folder, placeholder, &status) && is_placeholder_mode(status.st_mode);
        /* One that somebody outside has filled is theirs from now on. */
        if (is_ours && unlinkat(folder, placeholder->name, AT_REMOVEDIR) < 0 && errno == ENOTEMPTY)
            fchmod(placeholder->lock, (status.st_mode & (S_ISGID | 0777)) | S_IXGRP);
    }
    /* A child that is just starting may still share the descriptor, and with it the lock. */
    flock(placeholder->lock, LOCK_UN);
    fd_close(&placeholder->lock);
}

static void give_up_all(struct placeholders *placeholders)
{
    for (size_t i = 0; i < placeholders->held->len; i++)
        give_up(&g_array_index(placeholders->held, struct placeholder, i));
}

static void placeholder_clear(void *data)
{
    struct placeholder *placeholder = data;
    g_free(placeholder->folder);
    g_free(placeholder->name);
}

static bool hold_all(GArray *held, const struct plan *plan, GError **error)
{
    for (size_t i = 0; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->kind != FILE_MISSING)
            continue;
        struct placeholder placeholder = { g_path_get_dirname(rule->path),
                                           g_path_get_basename(rule->path), -1 };
        g_array_append_val(held, placeholder);
        if (!hold(&g_array_index(held, struct placeholder, held->len - 1)))
            return error_set_errno(error, "cannot reserve the missing path %s", rule->path);
    }
    return true;
}

struct placeholders *placeholders_hold(const struct plan *plan, GError **error)
{
    struct placeholders *placeholders = g_new0(struct placeholders, 1);
    placeholders->held = g_array_new(false, false, sizeof(struct placeholder));
    g_array_set_clear_func(placeholders->held, placeholder_clear);
    placeholders->launcher = -1;
    mode_t mask = umask(0);
    bool held = hold_all(placeholders->held, plan, error);
    umask(mask);
    if (held)
        return placeholders;
    placeholders_release(placeholders);
    return NULL;
}

/* Shares the launcher's memory, and touches none of it until the launcher is dead. */
static int guard(void *data)
{
    struct placeholders *placeholders = data;
    struct pollfd death = { placeholders->launcher, POLLIN, 0 };
    /* Not libc's poll, which marks the thread that we share as cancellable. */
    while (syscall(SYS_ppoll, &death, 1, NULL, NULL, 0) < 1) {
    }
    shutdown(placeholders->control, SHUT_WR);
    char ignored;
    while (read(placeholders->control, &ignored, 1) > 0) {
    }
    give_up_all(placeholders);
    return 0;
}

/* Without a guard the placeholders of a killed run stay until the next, so failing is harmless. */
void placeholders_guard(struct placeholders *placeholders, int control)
{
    if (placeholders->held->len == 0)
        return;
    placeholders->control = control;
    placeholders->launcher = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (placeholders->launcher < 0)
        return;
    /* Sharing memory and descriptors makes this a fraction of a fork, and keeps no pipe open. */
    placeholders->guard_stack = g_malloc(GUARD_STACK_BYTES);
    placeholders->guard = clone(guard, (char *)placeholders->guard_stack + GUARD_STACK_BYTES,
                                CLONE_VM | CLONE_FILES | SIGCHLD, placeholders);
    /* From this side, for the guard may not get to run before our whole group is killed. */
    if (placeholders->guard > 0)
        setpgid(placeholders->guard, placeholders->guard);
}

void placeholders_release(struct placeholders *placeholders)
{
    if (!placeholders)
        return;
    if (placeholders->guard > 0)
        kill(placeholders->guard, SIGKILL);
    give_up_all(placeholders);
    while (placeholders->guard > 0 && waitpid(placeholders->guard, NULL, 0) < 0 && errno == EINTR) {
    }
    fd_close(&placeholders->launcher);
    g_free(placeholders->guard_stack);
    g_array_unref(placeholders->held);
    g_free(placeholders);
}

int placeholders_watch(const char *const *paths)
{
    if (!paths || !*paths)
        return -1;
    int mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    if (mounts < 0)
        launch_fail("cannot watch the mounts");
    placeholders_check(paths);
    return mounts;
}

void placeholders_check(const char *const *paths)
{
    for (; paths && *paths; paths++) {
        struct statx status;
        if (statx(AT_FDCWD, *paths, AT_SYMLINK_NOFOLLOW, 0, &status) == 0
                ? status.stx_attributes & STATX_ATTR_MOUNT_ROOT
                : errno == EACCES)
            continue;
        errno = 0;
        launch_fail("the placeholder that protected %s was taken away, as git clean does; the "
                    "native and landlock backends need none",
                    *paths);
    }
}
