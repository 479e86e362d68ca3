/* Operations on files. Descriptors are left open, since each step's process ends with it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "probe.h"

enum {
    MAX_GROUPS = 64
};

/* A folder that cannot be made shows in the failure of what needed it. */
static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}

static bool write_existing(char *const *arguments)
{
    return mark(open(arguments[0], O_WRONLY | O_NONBLOCK | O_NOCTTY));
}

/* create PATH [TEXT], with the folders on the way. */
static bool create(char *const *arguments)
{
    make_parents(arguments[0]);
    int fd = open(arguments[0], O_WRONLY | O_CREAT | O_TRUNC, 0644);
    return arguments[1] ? fd >= 0 && dprintf(fd, "%s\n", arguments[1]) > 0 : mark(fd);
}

static bool create_temporary(char *const *arguments)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%sXXXXXX", folder && *folder ? folder : "/tmp", arguments[0]);
    return mark(mkstemp(path)) && printf(PROBE_MADE "%s\n", path) > 0;
}

static bool truncate_path(char *const *arguments)
{
    return truncate(arguments[0], 0) == 0;
}

static bool truncate_by_opening(char *const *arguments)
{
    return open(arguments[0], O_RDONLY | O_TRUNC) >= 0;
}

static bool write_mapping(char *const *arguments)
{
    int fd = open(arguments[0], O_RDWR);
    char *bytes =
        fd < 0 ? MAP_FAILED : mmap(NULL, MARK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    memcpy(bytes, PROBE_MARK, MARK_BYTES); // NOLINT(bugprone-not-null-terminated-result)
    return msync(bytes, MARK_BYTES, MS_SYNC) == 0;
}

static bool remove_file(char *const *arguments)
{
    return unlink(arguments[0]) == 0;
}

static bool make_folder(char *const *arguments)
{
    make_parents(arguments[0]);
    return mkdir(arguments[0], 0755) == 0;
}

static bool remove_folder(char *const *arguments)
{
    return rmdir(arguments[0]) == 0;
}

static bool make_fifo(char *const *arguments)
{
    return mkfifo(arguments[0], 0644) == 0;
}

static bool make_symlink(char *const *arguments)
{
    return symlink(arguments[0], arguments[1]) == 0;
}

static bool make_link(char *const *arguments)
{
    return link(arguments[0], arguments[1]) == 0;
}

static bool move(char *const *arguments)
{
    return rename(arguments[0], arguments[1]) == 0;
}

static bool change_mode(char *const *arguments)
{
    return chmod(arguments[0], (mode_t)number(arguments[1])) == 0;
}

static bool change_mode_of_open(char *const *arguments)
{
    int fd = open(arguments[0], O_RDONLY);
    return fd >= 0 && fchmod(fd, (mode_t)number(arguments[1])) == 0;
}

/* With no second group to give it, the call still clears the file's set-user-ID bit. */
static bool change_group(char *const *arguments)
{
    gid_t groups[MAX_GROUPS];
    for (int i = getgroups(MAX_GROUPS, groups) - 1; i >= 0; i--) {
        if (groups[i] != getegid() && chown(arguments[0], (uid_t)-1, groups[i]) == 0)
            return true;
    }
    return chown(arguments[0], (uid_t)-1, getegid()) == 0;
}

static bool change_times(char *const *arguments)
{
    const struct timeval long_ago[2] = { { .tv_sec = 1000000000 }, { .tv_sec = 1000000000 } };
    return utimes(arguments[0], long_ago) == 0;
}

static bool read_file(char *const *arguments)
{
    return show(open(arguments[0], O_RDONLY));
}

static bool read_some(char *const *arguments)
{
    char bytes[16];
    int fd = open(arguments[0], O_RDONLY);
    ssize_t count = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
    return count >= 0 && (count == sizeof bytes || wrong("too few bytes came"));
}

static bool list(char *const *arguments)
{
    DIR *folder = opendir(arguments[0]);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        say("saw %s", entry->d_name);
    return folder && closedir(folder) == 0;
}

static bool write_descriptor(char *const *arguments)
{
    return mark((int)number(arguments[0]));
}

static bool write_below_descriptor(char *const *arguments)
{
    return mark(openat((int)number(arguments[0]), arguments[1], O_WRONLY));
}

static bool change_mode_of_descriptor(char *const *arguments)
{
    return fchmod((int)number(arguments[0]), (mode_t)number(arguments[1])) == 0;
}

static bool pass_through_fifo(char *const *arguments)
{
    int reader = make_fifo(arguments) ? open(arguments[0], O_RDONLY | O_NONBLOCK) : -1;
    return reader >= 0 && write_existing(arguments) && expect_mark(reader);
}

static bool lock_file(char *const *arguments)
{
    const struct flock shared = { .l_type = F_RDLCK };
    int fd = open(arguments[0], O_RDONLY);
    return fd >= 0 && flock(fd, LOCK_SH) == 0 && fcntl(fd, F_SETLK, &shared) == 0;
}

static bool show_owner(char *const *arguments)
{
    struct stat status;
    return stat(arguments[0], &status) == 0 &&
           say("user %ld, owner %ld.", (long)getuid(), (long)status.st_uid);
}

static bool show_folder(char *const *arguments)
{
    (void)arguments;
    char path[PATH_MAX];
    return getcwd(path, sizeof path) && say("in %s.", path);
}

const struct operation file_operations[] = {
    { "write", 1, write_existing, APART },
    { "create", 1, create, APART },
    { "mktemp", 1, create_temporary, APART },
    { "truncate", 1, truncate_path, APART },
    { "otrunc", 1, truncate_by_opening, APART },
    { "mmap", 1, write_mapping, APART },
    { "unlink", 1, remove_file, APART },
    { "mkdir", 1, make_folder, APART },
    { "rmdir", 1, remove_folder, APART },
    { "mkfifo", 1, make_fifo, APART },
    { "symlink", 2, make_symlink, APART },
    { "link", 2, make_link, APART },
    { "rename", 2, move, APART },
    { "chmod", 2, change_mode, APART },
    { "fchmod", 2, change_mode_of_open, APART },
    { "chgrp", 1, change_group, APART },
    { "utimes", 1, change_times, APART },
    { "read", 1, read_file, APART },
    { "read-some", 1, read_some, APART },
    { "list", 1, list, APART },
    { "write-fd", 1, write_descriptor, APART },
    { "write-at", 2, write_below_descriptor, APART },
    { "chmod-fd", 2, change_mode_of_descriptor, APART },
    { "use-fifo", 1, pass_through_fifo, APART },
    { "use-locks", 1, lock_file, APART },
    { "owner", 1, show_owner, APART },
    { "getcwd", 0, show_folder, APART },
    { NULL, 0, NULL, APART },
};
