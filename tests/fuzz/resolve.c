/*
 * The broker's path resolution against the kernel's. A line of the input that starts with a digit
 * lays that one of LINKS, and any other is looked up. Letters stand for names, so most paths go
 * far.
 */
#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/linux/broker/resolve.h"
#include "tests/fuzz/support.h"

static const char *const LINKS[] = { "l", "m", "a/l", "a/m", "a/b/l", "a/b/m" };

static const char *top;
static struct procfs procfs;
static int held_folder, held_file;

static void lay_out(void)
{
    g_autoptr(GString) text = g_string_new("text");
    top = fuzz_write_file("f", text);
    g_assert(chdir(top) == 0 && g_mkdir_with_parents("a/b", 0700) == 0);
    g_assert(file_write("a/f", "text", 0600, NULL) &&
             file_write("a/b/f (deleted)", "text", 0600, NULL));
    held_folder = open("a", O_PATH);
    held_file = open("a/f", O_RDONLY);
    g_assert(procfs_init(&procfs, open("/proc", O_PATH), 0));
    /* This process plays the caller too, so its entries are not the broker's own. */
    procfs.hidden[0] = procfs.hidden[1] = -1;
}

static char *spell(const char *letters)
{
    GString *path = g_string_new(NULL);
    for (; *letters && path->len < PATH_MAX / 2; letters++) {
        if (*letters == 'T')
            g_string_append(path, top);
        else if (*letters == 'C')
            g_string_append(path, "/proc/self/cwd");
        else if (*letters == 'D' || *letters == 'F')
            g_string_append_printf(path, "/proc/thread-self/fd/%d",
                                   *letters == 'D' ? held_folder : held_file);
        else if (*letters == 'R')
            g_string_append(path, "/proc/self/root");
        else if (*letters == 'X')
            g_string_append(path, "f (deleted)");
        else if (*letters == 'N')
            g_string_append_printf(path, "%0*d", NAME_MAX, 0);
        else if (strchr("abflmn./", *letters))
            g_string_append_c(path, *letters);
    }
    return g_string_free(path, FALSE);
}

static void assert_same_file(int fd, const char *name, const struct stat *wanted)
{
    struct stat got;
    g_assert(fstatat(fd, name, &got, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0);
    g_assert(got.st_dev == wanted->st_dev && got.st_ino == wanted->st_ino);
}

/* Where the broker would make a file, the kernel has to make it too. */
static void check_free_name(int folder, const char *path, int flags, const struct target *target)
{
    if (!path_is_within(target->path, top) || strchr(target->name, '/'))
        return;
    struct stat made;
    auto_fd fd = openat(folder, path, O_WRONLY | O_CREAT | flags, 0600);
    g_assert(fd >= 0 && fstat(fd, &made) == 0);
    assert_same_file(target->folder, target->name, &made);
    assert_same_file(AT_FDCWD, target->path, &made);
    g_assert(unlink(target->path) == 0);
}

static void compare(int folder, const char *path, enum last_link last)
{
    const struct viewpoint view = { &procfs, gettid(), NULL, NULL };
    auto_target target = TARGET_NONE;
    int got = resolve(&view, folder, path, last, &target);
    /* As an entry, the last name is never followed, whatever comes after it. */
    g_autofree char *bare = g_strdup(path);
    for (size_t end = strlen(bare); last == LAST_ENTRY && end > 1 && bare[end - 1] == '/'; end--)
        bare[end - 1] = '\0';
    int flags = last == LAST_FOLLOWED ? 0 : O_NOFOLLOW;
    auto_fd fd = openat(folder, bare, O_PATH | flags);
    int wanted = fd < 0 ? errno : 0;
    if ((got ?: target.file < 0 ? ENOENT : 0) != wanted)
        g_error("%s, way %d: %s, but the kernel says %s", path, last, g_strerror(got),
                g_strerror(wanted));
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0) {
        assert_same_file(target.file, "", &status);
        assert_same_file(AT_FDCWD, target.path, &status);
    } else if (got == 0) {
        check_free_name(folder, bare, flags, &target);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!top)
        lay_out();
    g_assert(chdir(top) == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++)
        unlink(LINKS[i]);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 32);
    for (char **line = lines; *line; line++) {
        bool is_link = g_ascii_isdigit(**line);
        g_autofree char *path = spell(*line);
        if (is_link && symlink(path, LINKS[(**line - '0') % G_N_ELEMENTS(LINKS)]) < 0)
            continue;
        for (enum last_link last = LAST_FOLLOWED; !is_link && last <= LAST_ENTRY; last++) {
            compare(AT_FDCWD, path, last);
            compare(held_folder, path, last);
        }
    }
    return 0;
}
