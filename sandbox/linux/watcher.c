#include "sandbox/linux/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "sandbox/changes.h"
#include "sandbox/linux/launch.h"
#include "sandbox/linux/mounts.h"

/* Linux 6.6 */
#define NOTIFY_SET_FLAGS SECCOMP_IOW(4, __u64)
#define NOTIFY_SYNC_WAKE_UP 1UL

struct watcher {
    const struct plan *plan;
    int blank;
    int inotify;
    GHashTable *names;   /* every component of the watched paths and of the globs' roots */
    GHashTable *folders; /* the real path of each watch under a glob's root */
    char **roots;        /* the real path of each scan's root; NULL while it is missing */
};

static const struct scan *scan_at(const struct watcher *watcher, size_t index)
{
    return watcher->plan->survey->scans->pdata[index];
}

static _Noreturn void fail_with(const GError *error)
{
    errno = 0;
    launch_fail("%s", error->message);
}

static int add_watch(const struct watcher *watcher, const char *folder)
{
    g_autoptr(GError) error = NULL;
    int watch;
    if (!changes_watch(watcher->inotify, folder, &watch, &error))
        fail_with(error);
    return watch;
}

static void watch_way_to(struct watcher *watcher, const char *path)
{
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(path, MAX(slash - path, 1));
        g_hash_table_add(watcher->names, g_strndup(slash + 1, strcspn(slash + 1, "/")));
        add_watch(watcher, folder);
    }
}

/* Whether the folder is new to the watcher, or has moved. */
static bool start_watching(struct watcher *watcher, const char *folder)
{
    struct stat status;
    int watch =
        lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) ? add_watch(watcher, folder) : -1;
    void *key = GINT_TO_POINTER(watch);
    if (watch < 0 || g_strcmp0(g_hash_table_lookup(watcher->folders, key), folder) == 0)
        return false;
    g_hash_table_insert(watcher->folders, key, g_strdup(folder));
    return true;
}

static void list_folder(struct watcher *watcher, const char *folder);

static void consider(struct watcher *watcher, const char *folder, const char *name)
{
    g_autofree char *path = g_build_path("/", folder, name, NULL);
    bool enters = false;
    for (size_t i = 0; i < watcher->plan->survey->scans->len; i++) {
        const char *root = watcher->roots[i];
        if (!root || !path_is_within(folder, root))
            continue;
        const char *relative = path + strlen(root) + (root[1] != '\0');
        if (scan_matches(scan_at(watcher, i), relative)) {
            mounts_cover(path, ACCESS_DENY, watcher->blank);
            return;
        }
        enters |= scan_enters(scan_at(watcher, i), relative);
    }
    if (enters && start_watching(watcher, path))
        list_folder(watcher, path);
}

static void list_folder(struct watcher *watcher, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        consider(watcher, folder, name);
}

static void find_roots(struct watcher *watcher)
{
    for (size_t i = 0; i < watcher->plan->survey->scans->len; i++) {
        watch_way_to(watcher, scan_at(watcher, i)->root);
        free(watcher->roots[i]);
        watcher->roots[i] = realpath(scan_at(watcher, i)->root, NULL);
    }
}

/* Each watch is in place before its folder is looked at, so nothing falls in between. */
static void check_named_paths(struct watcher *watcher)
{
    const GArray *watched = watcher->plan->watched;
    for (size_t i = 0; i < watched->len; i++) {
        const struct plan_watch *watch = &g_array_index(watched, struct plan_watch, i);
        watch_way_to(watcher, watch->path);
        mounts_cover(watch->path, watch->access, watcher->blank);
    }
    find_roots(watcher);
    for (size_t i = 0; i < watcher->plan->survey->scans->len; i++) {
        if (watcher->roots[i] && start_watching(watcher, watcher->roots[i]))
            list_folder(watcher, watcher->roots[i]);
    }
}

static void take_over_watches(struct watcher *watcher, const struct scan *scan, const char *root)
{
    GHashTableIter each;
    void *watch, *folder;
    g_hash_table_iter_init(&each, scan->watches);
    while (root && g_hash_table_iter_next(&each, &watch, &folder))
        g_hash_table_insert(watcher->folders, watch, g_build_path("/", root, folder, NULL));
}

struct watcher *watcher_new(const struct plan *plan, int changes, int blank)
{
    g_autoptr(GError) error = NULL;
    struct watcher *watcher = g_new(struct watcher, 1);
    *watcher = (struct watcher){
        .plan = plan,
        .blank = blank,
        .inotify = changes >= 0 ? changes : changes_open(&error),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .folders = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .roots = g_new0(char *, plan->survey->scans->len),
    };
    if (error)
        fail_with(error);
    if (fcntl(watcher->inotify, F_SETFD, FD_CLOEXEC) < 0)
        launch_fail("cannot keep the watches from the command");
    find_roots(watcher);
    for (size_t i = 0; i < plan->survey->scans->len; i++)
        take_over_watches(watcher, scan_at(watcher, i), watcher->roots[i]);
    check_named_paths(watcher);
    watcher_catch_up(watcher);
    return watcher;
}

int watcher_fd(const struct watcher *watcher)
{
    return watcher->inotify;
}

static void handle(struct watcher *watcher, const struct inotify_event *event)
{
    void *key = GINT_TO_POINTER(event->wd);
    if (event->mask & IN_Q_OVERFLOW) {
        g_hash_table_remove_all(watcher->folders);
        check_named_paths(watcher);
    } else if (event->mask & IN_IGNORED) {
        g_hash_table_remove(watcher->folders, key);
    } else if (event->len > 0) {
        if (g_hash_table_contains(watcher->names, event->name))
            check_named_paths(watcher);
        g_autofree char *folder = g_strdup(g_hash_table_lookup(watcher->folders, key));
        if (folder)
            consider(watcher, folder, event->name);
    }
}

/* Only what is waiting now, so that a stream of changes cannot hold the supervisor here. */
void watcher_catch_up(struct watcher *watcher)
{
    _Alignas(struct inotify_event) char events[16 * 1024];
    int waiting;
    if (ioctl(watcher->inotify, FIONREAD, &waiting) < 0)
        launch_fail("cannot learn of changes");
    for (ssize_t size; waiting > 0; waiting -= size) {
        size = read(watcher->inotify, events, sizeof events);
        if (size < 0)
            launch_fail("cannot read the changes");
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            handle(watcher, event);
            at += sizeof *event + event->len;
        }
    }
}

/* The call's arguments are never read, so there is nothing that the command could swap. */
void watcher_pass_call(struct watcher *watcher, int listener)
{
    struct seccomp_notif call = { 0 };
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;
    watcher_catch_up(watcher);
    struct seccomp_notif_resp answer = { .id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void watcher_tune_listener(int listener)
{
    ioctl(listener, NOTIFY_SET_FLAGS, NOTIFY_SYNC_WAKE_UP);
}
