#include "sandbox/linux/ruleset.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "sandbox/linux/launch.h"

enum {
    RIGHT_EXECUTE = 1 << 0,
    RIGHT_WRITE_FILE = 1 << 1,
    RIGHT_READ_FILE = 1 << 2,
    RIGHT_READ_DIR = 1 << 3,
    RIGHTS_REMOVE_AND_MAKE = 0x1ff << 4,
    RIGHT_REFER = 1 << 13,
    RIGHT_TRUNCATE = 1 << 14,
    RIGHT_IOCTL_DEV = 1 << 15,
    RIGHT_RESOLVE_UNIX = 1 << 16,

    RIGHTS_READ = RIGHT_EXECUTE | RIGHT_READ_FILE | RIGHT_READ_DIR,
    RIGHTS_FOLDER_ONLY = RIGHT_READ_DIR | RIGHTS_REMOVE_AND_MAKE | RIGHT_REFER,
};

enum {
    NETWORK_BIND_TCP = 1 << 0,
    NETWORK_CONNECT_TCP = 1 << 1
};
enum {
    SCOPE_ABSTRACT_UNIX_SOCKET = 1 << 0,
    SCOPE_SIGNAL = 1 << 1
};
enum {
    CREATE_RULESET_VERSION = 1,
    RULE_PATH_BENEATH = 1
};

struct ruleset_attributes {
    uint64_t handled_files, handled_network, scoped;
};

struct __attribute__((packed)) path_beneath {
    uint64_t allowed;
    int32_t fd;
};

static int abi_limit = INT_MAX;

int ruleset_abi(void)
{
    static int abi;
    if (abi == 0)
        abi = (int)syscall(SYS_landlock_create_ruleset, NULL, 0, CREATE_RULESET_VERSION);
    return abi < 0 ? 0 : abi < abi_limit ? abi : abi_limit;
}

void ruleset_limit_abi(int abi)
{
    abi_limit = abi;
}

/* The broker reads more than the command may: git's settings, and /proc. */
static uint64_t handled_rights(const struct ruleset *ruleset, enum ruleset_role role)
{
    uint64_t rights = RIGHT_WRITE_FILE | RIGHTS_REMOVE_AND_MAKE;
    if (ruleset->stands_alone && role != ROLE_BROKER)
        rights |= RIGHTS_READ;
    if (ruleset->stands_alone && ruleset->abi >= ABI_IOCTL)
        rights |= RIGHT_IOCTL_DEV;
    if (ruleset->abi >= ABI_REFER)
        rights |= RIGHT_REFER;
    if (ruleset->abi >= ABI_TRUNCATE)
        rights |= RIGHT_TRUNCATE;
    if (ruleset->abi >= ABI_UNIX_SOCKETS && role != ROLE_BROKER)
        rights |= RIGHT_RESOLVE_UNIX;
    return rights;
}

static bool allow(int ruleset_fd, int fd, uint64_t rights)
{
    struct path_beneath rule = { rights, fd };
    return syscall(SYS_landlock_add_rule, ruleset_fd, RULE_PATH_BENEATH, &rule, 0) == 0;
}

enum absence {
    ABSENCE_FAILS,
    ABSENCE_IS_FINE
};

static void allow_paths(int ruleset_fd, const char *const *paths, uint64_t rights,
                        enum absence absence)
{
    for (; rights && *paths; paths++) {
        struct stat status;
        auto_fd fd = launch_open_real(*paths, O_PATH);
        if (fd < 0 && absence == ABSENCE_IS_FINE)
            continue;
        if (fd < 0 || fstat(fd, &status) < 0 ||
            !allow(ruleset_fd, fd, S_ISDIR(status.st_mode) ? rights : rights & ~RIGHTS_FOLDER_ONLY))
            launch_fail("cannot add a Landlock rule for %s", *paths);
    }
}

/* So that /dev/stdout opens, as far as the descriptor goes. Pipes need no rule, and take none. */
static void allow_stdio(int ruleset_fd, uint64_t handled, enum ruleset_role role)
{
    for (int fd = 0; fd < 3; fd++) {
        struct stat status;
        int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
        bool is_brokered =
            role == ROLE_BROKERED && (fstat(fd, &status) < 0 || S_ISREG(status.st_mode));
        uint64_t rights =
            (mode != O_WRONLY ? RIGHT_READ_FILE : 0) |
            (mode != O_RDONLY && !is_brokered ? RIGHT_WRITE_FILE | RIGHT_TRUNCATE : 0);
        if (rights & handled)
            allow(ruleset_fd, fd, rights & handled);
    }
}

static void add_rules(int fd, const struct ruleset *ruleset, uint64_t handled,
                      enum ruleset_role role)
{
    /* What the broker may hand out of the host's /dev: new terminals, and new shared memory. */
    static const char *const SHARED[] = { "/dev/ptmx", "/dev/pts", "/dev/shm", NULL };
    static const char *const PRIVATE[] = { "/dev", NULL };
    /* Sockets that the command itself serves stay reachable without RIGHT_RESOLVE_UNIX. */
    uint64_t all = handled & ~(ruleset->writable_sockets ? 0 : RIGHT_RESOLVE_UNIX);
    uint64_t reading = all & (RIGHTS_READ | RIGHT_RESOLVE_UNIX);
    allow_paths(fd, ruleset->writable, role == ROLE_BROKERED ? reading : all, ABSENCE_FAILS);
    allow_paths(fd, ruleset->readable, all & RIGHTS_READ, ABSENCE_FAILS);
    if (ruleset->stands_alone || role == ROLE_BROKERED)
        allow_paths(fd, ruleset->devices,
                    all & (RIGHT_READ_FILE | RIGHT_WRITE_FILE | RIGHT_IOCTL_DEV), ABSENCE_IS_FINE);
    if (role != ROLE_BROKERED)
        allow_paths(fd, ruleset->stands_alone ? SHARED : PRIVATE, all, ABSENCE_IS_FINE);
    allow_stdio(fd, handled, role);
}

void ruleset_apply(const struct ruleset *ruleset, enum ruleset_role role)
{
    if (ruleset->abi == 0)
        return;
    bool closes_tcp = role == ROLE_BROKERED && ruleset->stands_alone &&
                      !ruleset->writable_sockets && ruleset->abi >= ABI_TCP;
    struct ruleset_attributes attributes = {
        .handled_files = handled_rights(ruleset, role),
        .handled_network = closes_tcp ? NETWORK_BIND_TCP | NETWORK_CONNECT_TCP : 0,
        .scoped = ruleset->abi >= ABI_SCOPES ? SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL : 0,
    };
    auto_fd fd = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (fd < 0)
        launch_fail("cannot create a Landlock ruleset");
    add_rules(fd, ruleset, attributes.handled_files, role);
    if (syscall(SYS_landlock_restrict_self, fd, 0) < 0)
        launch_fail("cannot enter the Landlock domain");
}
