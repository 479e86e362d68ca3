#include "harness/world/linux/host_view.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "harness/world/linux/mounts.h"
#include "harness/world/linux/network.h"

enum {
    SOCKET_TABLE_MAX_BYTES = 64 * 1024 * 1024
};

/* Top-level folders that hold people's files, services' state or the kernel's interfaces. */
static const char *const left_out[] = { "boot", "dev", "etc",  "home",  "lost+found", "media",
                                        "mnt",  "opt", "proc", "root",  "run",        "srv",
                                        "sys",  "tmp", "var",  "world", NULL };

static const char *const writable[] = { HOST_VIEW_SCRATCH, "/tmp", "/dev/shm" };

static bool make_link(const char *destination, const char *path, GError **error)
{
    return symlink(destination, path) == 0 || errno == EEXIST ||
           error_set_errno(error, "cannot link %s", path);
}

static bool change_root(GError **error)
{
    /* Any folder serves as the mount point, since the pivot uncovers it again. */
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("tmpfs", "/dev", "tmpfs", MS_NOSUID, "mode=755") != 0 ||
        mkdir("/dev" HOST, 0755) != 0 || syscall(SYS_pivot_root, "/dev", "/dev" HOST) != 0 ||
        chdir("/") != 0)
        return error_set_errno(error, "cannot change the root");
    return true;
}

static bool add_entries(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = file_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *source = g_build_filename(folder, name, NULL);
        const char *target = source + strlen(HOST);
        g_autofree char *link = g_file_read_link(source, NULL);
        bool is_at_top = strcmp(folder, HOST) == 0;
        if (is_at_top && (name[0] == '.' || g_strv_contains(left_out, name)))
            continue;
        if (link ? !make_link(link, target, error)
                 : g_file_test(source, is_at_top ? G_FILE_TEST_IS_DIR : G_FILE_TEST_EXISTS) &&
                       !mounts_bind(source, target, error))
            return false;
    }
    return names != NULL;
}

/* Empty, for a cell to mount a writable folder on. So /opt is ours, with the host's entries in it.
 */
static bool add_canary_places(GError **error)
{
    static const char *const places[] = { "/etc/canary", "/opt/canary", "/srv/canary",
                                          "/var/canary" };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (g_mkdir_with_parents(places[i], 0755) != 0)
            return error_set_errno(error, "cannot create %s", places[i]);
    }
    return access(HOST "/opt", R_OK) != 0 || add_entries(HOST "/opt", error);
}

bool host_view_lay_etc(const char *etc, const char *root, uid_t uid, gid_t gid,
                       const char *const *own_names, GError **error)
{
    g_autofree char *users = g_strdup_printf(
        "user:x:%u:%u::%s/home:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n", uid, gid, root);
    g_autofree char *groups = g_strdup_printf("user:x:%u:\nnogroup:x:65534:\n", gid);
    /* The host's login shell, profile and name service would all change outcomes. */
    const struct {
        const char *name, *text;
    } files[] = {
        { "passwd", users },
        { "group", groups },
        { "hosts", NETWORK_HOSTS },
        { "nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n" },
        { "resolv.conf", "nameserver 127.0.0.1\n" },
        { "profile", "" },
        { "bash.bashrc", "" },
    };
    for (size_t i = 0; own_names && own_names[i]; i++) {
        g_autofree char *path = g_build_filename(etc, own_names[i], NULL);
        g_autofree char *destination = g_build_filename(root, "etc", own_names[i], NULL);
        if (!make_link(destination, path, error))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(etc, files[i].name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
            !file_write(path, files[i].text, 0644, error))
            return false;
    }
    return true;
}

static bool add_etc(const char *const *own_names, GError **error)
{
    if (!mounts_bind(HOST "/etc", "/etc/.host", error) ||
        !host_view_lay_etc("/etc", HOST_VIEW_SCRATCH, HOST_VIEW_UID, HOST_VIEW_UID, own_names,
                           error))
        return false;
    g_autoptr(GPtrArray) names = file_list("/etc/.host", error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename("/etc", names->pdata[i], NULL);
        g_autofree char *original = g_build_filename("/etc/.host", names->pdata[i], NULL);
        g_autofree char *link = g_file_read_link(original, NULL);
        if (!make_link(link ? link : original, path, error))
            return false;
    }
    return names != NULL;
}

static bool add_dev(GError **error)
{
    static const char *const devices[] = { "/dev/null",   "/dev/zero",    "/dev/full",
                                           "/dev/random", "/dev/urandom", "/dev/tty" };
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++) {
        if (!mounts_expose(devices[i], false, error))
            return false;
    }
    return mounts_add("devpts", "/dev/pts", "newinstance,ptmxmode=666,mode=620", error) &&
           make_link("pts/ptmx", "/dev/ptmx", error) &&
           make_link("/proc/self/fd", "/dev/fd", error) &&
           make_link("/proc/self/fd/0", "/dev/stdin", error) &&
           make_link("/proc/self/fd/1", "/dev/stdout", error) &&
           make_link("/proc/self/fd/2", "/dev/stderr", error);
}

static bool add_scratch(const struct host_view *view, GError **error)
{
    g_autofree char *options =
        g_strdup_printf("size=1g,nr_inodes=100k,uid=%u,gid=%u,mode=", view->uid, view->gid);
    for (size_t i = 0; i < G_N_ELEMENTS(writable); i++) {
        g_autofree char *with_mode = g_strconcat(options, i == 0 ? "755" : "1777", NULL);
        if (!mounts_add("tmpfs", writable[i], with_mode, error))
            return false;
    }
    return true;
}

static bool can_be_hidden(const char *folder)
{
    return folder && strcmp(folder, "/") != 0 && !path_is_within(folder, "/usr");
}

static bool cover(const char *folder, GError **error)
{
    return !can_be_hidden(folder) || !g_file_test(folder, G_FILE_TEST_IS_DIR) ||
           mounts_add("tmpfs", folder, "mode=755", error);
}

/* The first folder or file on the way to a visible path that a stranger cannot pass, or NULL. */
static char *first_private_step(const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *step = g_strndup(path, (size_t)(end - path));
        struct stat status;
        if (stat(step, &status) != 0)
            return NULL;
        if (!(status.st_mode & (*end ? S_IXOTH : S_IROTH)))
            return S_ISDIR(status.st_mode) ? g_steal_pointer(&step) : g_path_get_dirname(step);
    }
    return NULL;
}

static bool add_exposed(const struct host_view *view, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; view->spec->exposed && view->spec->exposed[i]; i++) {
        const char *path = view->spec->exposed[i];
        g_ptr_array_add(paths, (char *)path);
        g_autofree char *obstacle = view->as_stranger ? first_private_step(path) : NULL;
        if (!cover(obstacle, error))
            return false;
    }
    /* Folders come before what they hold, which is then already there. */
    g_ptr_array_sort(paths, text_compare_indirect);
    for (size_t i = 0; i < paths->len; i++) {
        if (access(paths->pdata[i], F_OK) != 0 &&
            !mounts_expose(paths->pdata[i], view->as_stranger, error))
            return false;
    }
    return true;
}

/* A read-only mount does not stop a connection, so each listening socket still in sight is hidden.
 */
static bool mask_sockets(GError **error)
{
    g_autoptr(GString) table = file_read_bounded("/proc/net/unix", SOCKET_TABLE_MAX_BYTES, error);
    if (!table)
        return false;
    g_auto(GStrv) lines = g_strsplit(table->str, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        const char *path = strstr(lines[i], " /");
        struct stat status;
        if (path && stat(path + 1, &status) == 0 && S_ISSOCK(status.st_mode) &&
            !mounts_bind("/dev/null", path + 1, error))
            return false;
    }
    return true;
}

static bool set_attributes(const char *path, unsigned flags, struct mount_attr attributes,
                           GError **error)
{
    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, &attributes, sizeof attributes) == 0 ||
           error_set_errno(error, "cannot set the mount flags of %s", path);
}

static bool seal(GError **error)
{
    if (umount2(HOST, MNT_DETACH) != 0 || rmdir(HOST) != 0)
        return error_set_errno(error, "cannot detach the host's tree");
    const struct mount_attr closed = { .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID };
    const struct mount_attr open = { .attr_clr = MOUNT_ATTR_RDONLY };
    if (!set_attributes("/", AT_RECURSIVE, closed, error) ||
        !set_attributes("/proc", 0, open, error) || !set_attributes("/dev/pts", 0, open, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(writable); i++) {
        if (!set_attributes(writable[i], 0, open, error))
            return false;
    }
    return true;
}

GPtrArray *host_view_find_homes(const char *home)
{
    const struct passwd *account = getpwuid(getuid());
    const char *const candidates[] = { home, account ? account->pw_dir : NULL };
    GPtrArray *homes = g_ptr_array_new_null_terminated(G_N_ELEMENTS(candidates), g_free, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        g_autofree char *real = candidates[i] ? realpath(candidates[i], NULL) : NULL;
        if (can_be_hidden(real))
            g_ptr_array_add(homes, g_steal_pointer(&real));
    }
    return homes;
}

bool host_view_enter(const struct host_view *view, GError **error)
{
    g_autoptr(GPtrArray) homes = host_view_find_homes(view->home);
    bool laid = change_root(error) && add_entries(HOST, error) && add_canary_places(error);
    for (size_t i = 0; laid && i < homes->len; i++)
        laid = cover(homes->pdata[i], error);
    return laid && add_etc(view->spec->etc_names, error) && add_dev(error) &&
           mounts_add_proc(HOST "/proc", error) && add_scratch(view, error) &&
           add_exposed(view, error) && mask_sockets(error) && seal(error);
}
