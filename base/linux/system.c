#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"

#define OWN_IMAGE "/proc/self/exe"

char *system_own_program(void)
{
    g_autofree char *path = g_file_read_link(OWN_IMAGE, NULL);
    return path && file_is_same(OWN_IMAGE, path) ? g_steal_pointer(&path) : NULL;
}

char *system_own_image(void)
{
    return g_strdup(OWN_IMAGE);
}

size_t system_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

bool system_has_attribute(const char *path, const char *name)
{
    return getxattr(path, name, NULL, 0) >= 0;
}

size_t system_attribute_bytes(int fd)
{
    ssize_t size = flistxattr(fd, NULL, 0);
    return size > 0 ? (size_t)size : 0;
}

bool system_reserve(int fd, off_t size)
{
    return fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP;
}

void system_close_from(int lowest_fd)
{
    closefrom(lowest_fd);
}

int system_watch_signals(const sigset_t *signals)
{
    sigprocmask(SIG_BLOCK, signals, NULL);
    return signalfd(-1, signals, SFD_CLOEXEC);
}

int system_take_signal(int fd)
{
    struct signalfd_siginfo caught;
    return read(fd, &caught, sizeof caught) == sizeof caught ? (int)caught.ssi_signo : 0;
}

void system_hide_memory(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

void system_forgo_privileges(void)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

int system_landlock_version(void)
{
    const unsigned ask_version = 1;
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, ask_version);
    return version < 0 ? 0 : (int)version;
}
