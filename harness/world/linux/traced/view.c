#include "harness/world/linux/traced/view.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/system.h"
#include "harness/world/linux/host_view.h"

/* From linux/landlock.h, which may be older than the kernel. */
enum {
    PATH_BENEATH = 1,
    MAY_EXECUTE = 1 << 0,
    MAY_WRITE = 1 << 1,
    MAY_READ = 1 << 2,
    MAY_LIST = 1 << 3,
    MAY_MAKE_DEVICES = 1 << 6 | 1 << 11,
    MAY_MOVE = 1 << 13, /* the last right of ABI 2 */
    MAY_TRUNCATE = 1 << 14,
    MAY_CONNECT = 1 << 16,
    SCOPE_SOCKETS_AND_SIGNALS = 3,
    ABI_MOVE = 2,
    ABI_TRUNCATE = 3,
    ABI_SCOPES = 6,
    ABI_CONNECT = 9,
};

enum {
    MAX_SUBSTITUTES = 16,
    MAX_BLOCKS = 3 * 2 * 1024 * 1024, /* of 512 bytes */
    MAX_FILES = 100 * 1000,
    WALK_DESCRIPTORS = 16,
};

struct substitutes {
    struct {
        dev_t device;
        ino_t inode;
        char path[256];
    } entries[MAX_SUBSTITUTES];
    _Atomic size_t count;
};

static const char *const system_folders[] = { "/usr",    "/bin", "/sbin", "/lib", "/lib32",
                                              "/lib64",  "/opt", "/nix",  "/gnu", "/snap",
                                              "/libx32", "/etc", "/proc", NULL };
static const char *const devices[] = { "/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                       "/dev/urandom", "/dev/tty",  "/dev/ptmx", NULL };
/* Each lies in the scratch folder under this path. The world has the last two by it as well. */
static const char *const writable[] = { "/" VIEW_ROOT, "/tmp", "/dev/shm", NULL };
static const char *const *const temporary = writable + 1;

static const char *find_holder(const char *const *folders, const char *path)
{
    for (; folders && *folders; folders++) {
        if (path_is_within(path, *folders))
            return *folders;
    }
    return NULL;
}

static bool leads_to_any(const char *path, const char *const *places)
{
    for (; places && *places; places++) {
        if (path_is_within(*places, path))
            return true;
    }
    return false;
}

static const char *const *strv(const GPtrArray *array)
{
    return (const char *const *)array->pdata;
}

static bool is_in_sight(const struct view *view, const char *path)
{
    return path_is_within(path, view->scratch) || path_is_within(view->scratch, path) ||
           leads_to_any(path, view->exposed) || path_is_within(path, "/dev") ||
           (find_holder(system_folders, path) && !find_holder(strv(view->homes), path));
}

static bool is_own_etc(const struct view *view, const char *path)
{
    return find_holder(strv(view->etc_names), path) != NULL;
}

int view_translate(const struct view *view, char path[PATH_MAX])
{
    if (*path != '/')
        return VIEW_KEPT;
    g_autofree char *plain = g_canonicalize_filename(path + strspn(path, "/"), "/");
    const char *inner = path_is_within(plain, view->scratch) ? plain + strlen(view->scratch) : "";
    g_autofree char *meant = NULL;
    if (find_holder(view->exposed, plain) && !is_own_etc(view, plain))
        return VIEW_KEPT;
    /* /tmp is a link, as on macOS, so that those who compare real paths find them to agree. */
    if (g_strv_contains(temporary, path))
        meant = g_strconcat(view->scratch, "/links", path, NULL);
    else if (find_holder(temporary, plain) || is_own_etc(view, plain))
        meant = g_strconcat(view->scratch, plain, g_str_has_suffix(path, "/") ? "/" : "", NULL);
    else if (find_holder(temporary, inner) && find_holder(view->exposed, inner))
        meant = g_strdup(inner); /* reached through that link */
    else
        return is_in_sight(view, plain) ? VIEW_KEPT : -ENOENT;
    return g_strlcpy(path, meant, PATH_MAX) < PATH_MAX ? VIEW_CHANGED : -ENAMETOOLONG;
}

/* Landlock lets no file of the host's be linked or moved in, so the place tells whose one is. */
bool view_owns(const struct view *view, int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    return path && path_is_within(path, view->scratch) &&
           find_holder(writable, path + strlen(view->scratch));
}

static struct usage {
    blkcnt_t blocks;
    size_t files;
} usage;

static int add_usage(const char *path G_GNUC_UNUSED, const struct stat *status, int kind,
                     struct FTW *place G_GNUC_UNUSED)
{
    usage.blocks += kind == FTW_NS ? 0 : status->st_blocks;
    return ++usage.files > MAX_FILES || usage.blocks > MAX_BLOCKS;
}

bool view_is_overfull(const struct view *view)
{
    usage = (struct usage){ 0 };
    return nftw(view->scratch, add_usage, WALK_DESCRIPTORS, FTW_PHYS) == 1;
}

bool view_substitute(const struct view *view, const char *program, const char *substitute)
{
    struct substitutes *all = view->substitutes;
    struct stat status;
    errno = ENOSPC;
    if (all->count == MAX_SUBSTITUTES || strlen(substitute) >= sizeof all->entries->path ||
        stat(program, &status) != 0)
        return false;
    all->entries[all->count].device = status.st_dev;
    all->entries[all->count].inode = status.st_ino;
    g_strlcpy(all->entries[all->count].path, substitute, sizeof all->entries->path);
    all->count++;
    return true;
}

const char *view_find_substitute(const struct view *view, const char *program)
{
    const struct substitutes *all = view->substitutes;
    struct stat status;
    size_t count = all->count && *program == '/' && stat(program, &status) == 0 ? all->count : 0;
    for (size_t i = 0; i < count; i++) {
        if (all->entries[i].device == status.st_dev && all->entries[i].inode == status.st_ino)
            return all->entries[i].path;
    }
    return NULL;
}

static bool make_folder(const char *scratch, const char *path, GError **error)
{
    g_autofree char *folder = g_build_filename(scratch, path, NULL);
    return g_mkdir_with_parents(folder, 0755) == 0 ||
           error_set_errno(error, "cannot create %s", folder);
}

static bool lay_scratch(struct view *view, const struct world_spec *spec, GError **error)
{
    static const char *const folders[] = { VIEW_ROOT,   "tmp", "dev/shm",
                                           "links/dev", "etc", VIEW_PINS };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (!make_folder(view->scratch, folders[i], error))
            return false;
    }
    for (const char *const *path = temporary; *path; path++) {
        g_autofree char *folder = g_strconcat(view->scratch, *path, NULL);
        g_autofree char *link = g_strconcat(view->scratch, "/links", *path, NULL);
        if (symlink(folder, link) != 0)
            return error_set_errno(error, "cannot link %s", link);
    }
    for (const char *const *path = view->exposed; *path; path++) {
        g_autofree char *way = g_path_get_dirname(*path);
        if (access(*path, R_OK) != 0)
            return error_set_errno(error, "user %u, with no privileges, cannot read %s", getuid(),
                                   *path);
        if (find_holder(temporary, way) && !make_folder(view->scratch, way, error))
            return false;
    }
    g_autofree char *etc = g_build_filename(view->scratch, "etc", NULL);
    g_autofree char *root = g_build_filename(view->scratch, VIEW_ROOT, NULL);
    g_autoptr(GPtrArray) names =
        host_view_lay_etc(etc, root, getuid(), getgid(), spec->etc_names, error)
            ? file_list(etc, error)
            : NULL;
    for (size_t i = 0; names && i < names->len; i++)
        g_ptr_array_add(view->etc_names, g_build_filename("/etc", names->pdata[i], NULL));
    return names != NULL;
}

/* A path that is missing or is a symlink needs no rule. */
static bool allow(int ruleset, const char *path, uint64_t rights, GError **error)
{
    struct stat status;
    auto_fd fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0 || S_ISLNK(status.st_mode))
        return true;
    const struct __attribute__((packed)) {
        uint64_t rights;
        int32_t fd;
    } rule = { S_ISDIR(status.st_mode) ? rights : rights & ~MAY_LIST, fd };
    return syscall(SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0) == 0 ||
           error_set_errno(error, "cannot add a Landlock rule for %s", path);
}

/* A rule covers all below it, so a folder that holds something hidden is allowed entry by entry. */
static bool allow_reading(int ruleset, const char *path, const char *const *hidden, GError **error)
{
    if (!leads_to_any(path, hidden))
        return allow(ruleset, path, MAY_EXECUTE | MAY_READ | MAY_LIST, error);
    g_autoptr(GPtrArray) names = find_holder(hidden, path) ? NULL : file_list(path, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *entry = g_build_filename(path, names->pdata[i], NULL);
        if (!allow_reading(ruleset, entry, hidden, error))
            return false;
    }
    return true;
}

/* Root has no capabilities here, but still owns the host's keys and passwords. */
static void add_private_files(const char *path, unsigned depth, GPtrArray *hidden)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return;
    if (!(status.st_mode & S_IROTH)) {
        g_ptr_array_add(hidden, g_strdup(path));
        return;
    }
    g_autoptr(GPtrArray) names =
        depth > 0 && S_ISDIR(status.st_mode) ? file_list(path, NULL) : NULL;
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *entry = g_build_filename(path, names->pdata[i], NULL);
        add_private_files(entry, depth - 1, hidden);
    }
}

static bool add_rules(const struct view *view, uint64_t handled, GError **error)
{
    g_autoptr(GPtrArray) hidden = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_extend(hidden, view->homes, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    g_ptr_array_extend(hidden, view->etc_names, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    bool added = allow(view->ruleset, "/etc", MAY_LIST, error) &&
                 allow_reading(view->ruleset, view->scratch, NULL, error);
    /* Walking all of /opt and /usr would cost each world a second. */
    static const struct {
        const char *folder;
        unsigned depth;
    } searched[] = { { "/etc", UINT_MAX }, { "/opt", 3 }, { "/usr/local", 3 }, { "/usr/src", 3 } };
    for (size_t i = 0; added && getuid() == 0 && i < G_N_ELEMENTS(searched); i++) {
        add_private_files(searched[i].folder, searched[i].depth, hidden);
        added = allow(view->ruleset, searched[i].folder, MAY_LIST, error);
    }
    for (const char *const *path = system_folders; added && *path; path++)
        added = allow_reading(view->ruleset, *path, strv(hidden), error);
    for (const char *const *path = view->exposed; added && *path; path++)
        added = allow_reading(view->ruleset, *path, NULL, error);
    for (const char *const *path = devices; added && *path; path++) {
        g_autofree char *real = realpath(*path, NULL);
        added = !real || allow(view->ruleset, real, MAY_READ | MAY_WRITE, error);
    }
    for (const char *const *path = writable; added && *path; path++) {
        g_autofree char *folder = g_strconcat(view->scratch, *path, NULL);
        added = allow(view->ruleset, folder, handled & ~MAY_MAKE_DEVICES, error);
    }
    return added;
}

static int new_ruleset(uint64_t handled, uint64_t scoped)
{
    const struct {
        uint64_t files, network, scoped;
    } attributes = { handled, 0, scoped };
    return (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
}

static bool make_rulesets(struct view *view, GError **error)
{
    int abi = system_landlock_version();
    if (abi < ABI_MOVE)
        return abi == 0 ? error_set_errno(error, "cannot use Landlock")
                        : error_set(error, "it needs the Landlock of Linux 5.19 or later");
    view->guards_sockets = abi >= ABI_CONNECT;
    uint64_t handled = (2 * MAY_MOVE - 1) | (abi >= ABI_TRUNCATE ? MAY_TRUNCATE : 0) |
                       (view->guards_sockets ? MAY_CONNECT : 0);
    view->ruleset = new_ruleset(handled, abi >= ABI_SCOPES ? SCOPE_SOCKETS_AND_SIGNALS : 0);
    /* It forbids nothing more. Being in a domain below the body's is what counts. */
    view->inner_ruleset = new_ruleset(MAY_MOVE, 0);
    if (view->ruleset < 0 || view->inner_ruleset < 0)
        return error_set_errno(error, "cannot create a Landlock ruleset");
    return add_rules(view, handled, error) &&
           allow(view->inner_ruleset, view->scratch, MAY_MOVE, error);
}

/* As in an isolated world, naming a folder that every world has changes nothing. */
static const char *const *select_exposed(const char *const *paths)
{
    GPtrArray *selected = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (; paths && *paths; paths++) {
        if (!leads_to_any(*paths, system_folders) && !leads_to_any(*paths, temporary))
            g_ptr_array_add(selected, (char *)*paths);
    }
    return (const char *const *)g_ptr_array_free(selected, FALSE);
}

bool view_init(struct view *view, const struct world_spec *spec, const char *scratch,
               const char *home, GError **error)
{
    *view =
        (struct view){ scratch, select_exposed(spec->exposed), host_view_find_homes(home),
                       g_ptr_array_new_null_terminated(1, g_free, TRUE),
                       .substitutes = mmap(NULL, sizeof *view->substitutes, PROT_READ | PROT_WRITE,
                                           MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
    if (view->substitutes == MAP_FAILED)
        return error_set_errno(error, "cannot share memory");
    return lay_scratch(view, spec, error) && make_rulesets(view, error);
}

bool view_enter(const struct view *view, GError **error)
{
    return syscall(SYS_landlock_restrict_self, view->ruleset, 0) == 0 ||
           error_set_errno(error, "cannot enter the Landlock domain");
}

bool view_enter_inner(const struct view *view)
{
    return syscall(SYS_landlock_restrict_self, view->inner_ruleset, 0) == 0;
}
