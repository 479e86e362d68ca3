#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <stdlib.h>
#include <sys/event.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "base/file.h"

/* Of <sys/xattr.h>, which the cross compiler comes without. */
ssize_t getxattr(const char *path, const char *name, void *value, size_t size, uint32_t position,
                 int options);
ssize_t flistxattr(int fd, char *names, size_t size, int options);

/* The kernel names the file that is mapped, and has no name for one that was removed. */
char *system_own_program(void)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return proc_pidpath(getpid(), path, sizeof path) > 0 ? g_strdup(path) : NULL;
}

char *system_own_image(void)
{
    return system_own_program();
}

size_t system_processors(void)
{
    return g_get_num_processors();
}

bool system_has_attribute(const char *path, const char *name)
{
    return getxattr(path, name, NULL, 0, 0, 0) >= 0;
}

size_t system_attribute_bytes(int fd)
{
    ssize_t size = flistxattr(fd, NULL, 0, 0);
    return size > 0 ? (size_t)size : 0;
}

bool system_reserve(int fd, off_t size)
{
    fstore_t room = { .fst_flags = F_ALLOCATEALL,
                      .fst_posmode = F_PEOFPOSMODE,
                      .fst_length = size };
    return fcntl(fd, F_PREALLOCATE, &room) == 0 || errno == ENOTSUP;
}

void system_close_from(int lowest_fd)
{
    g_autoptr(GPtrArray) names = file_list("/dev/fd", NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        int fd = (int)strtol(names->pdata[i], NULL, 10);
        if (fd >= lowest_fd)
            close(fd);
    }
}

int system_watch_signals(const sigset_t *signals)
{
    auto_fd queue = fd_private(kqueue());
    for (int number = 1; queue >= 0 && number < NSIG; number++) {
        const struct kevent watch = { .ident = number, .filter = EVFILT_SIGNAL, .flags = EV_ADD };
        if (sigismember(signals, number) && kevent(queue, &watch, 1, NULL, 0, NULL) != 0)
            return -1;
    }
    sigprocmask(SIG_BLOCK, signals, NULL);
    return fd_steal(&queue);
}

int system_take_signal(int fd)
{
    struct kevent caught;
    return kevent(fd, NULL, 0, &caught, 1, NULL) == 1 ? (int)caught.ident : 0;
}

/* Reading another process's memory already takes root or a debugger's entitlement. */
void system_hide_memory(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

void system_forgo_privileges(void)
{
}

int system_landlock_version(void)
{
    errno = ENOSYS;
    return 0;
}
