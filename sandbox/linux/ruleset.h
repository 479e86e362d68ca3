/* Landlock. The constants are spelled out, because kernel headers lag behind the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum landlock_abi {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_TCP = 4,
    ABI_IOCTL = 5,
    ABI_SCOPES = 6,
    ABI_UNIX_SOCKETS = 9,
};

struct ruleset {
    int abi;               /* 0: there is no Landlock, and nothing is applied */
    bool stands_alone;     /* no mounts hide paths and devices, so this has to */
    bool writable_sockets; /* the network is on, so an outside socket at a writable path is too */
    const char *const *readable; /* real paths; only if it stands alone */
    const char *const *writable;
    const char *const *devices; /* writable too, and by a brokered command itself */
};

enum ruleset_role {
    ROLE_BROKERED, /* a command that may itself write only to devices */
    ROLE_BROKER,
    ROLE_DIRECT, /* a command that has no broker */
};

/* The kernel's Landlock ABI, or 0. */
int ruleset_abi(void);

/* Makes ruleset_abi report no more than this, so that tests can take the older kernels' paths. */
void ruleset_limit_abi(int abi);

/* Confines the calling process, which must have no_new_privs. Fails as launch_fail does. */
void ruleset_apply(const struct ruleset *ruleset, enum ruleset_role role);
