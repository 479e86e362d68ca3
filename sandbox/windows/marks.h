/*
 * What the launcher puts on a file or folder, for all below it to inherit. Plain ISO C, so that
 * --print-plan on any host shows the very values that the launcher uses.
 */
#pragma once

#include <stdbool.h>

#define TOKEN_LAUNCHER_NAME "permatrix-token"

struct mark {
    const char *option; /* of the launcher; also goes into the capability SID */
    bool allows;
    unsigned long rights;
    /*
     * The integrity level, in SDDL. The token's is low, because Windows grants a folder's
     * FILE_DELETE_CHILD without asking the restricting SIDs: any of the user's files could go.
     */
    const char *level;
};

/* "Modify": not FILE_DELETE_CHILD, WRITE_DAC or WRITE_OWNER, which would undo a denial below. */
static const struct mark WRITABLE_MARK = { "--write", true, 0x1301bf, "LW" };

/* Every right to change, but not SYNCHRONIZE or READ_CONTROL, which reading needs too. */
static const struct mark READ_ONLY_MARK = { "--read", false, 0x0d0156, "ME" };

/* Why the launcher and the backend refuse. */
#define NO_NETWORK_BLOCK                                                                           \
    "a token cannot limit the network, and proxy variables would only discourage its use"
#define NO_READ_LIMITS "a write-restricted token cannot limit reading"
#define NO_REOPENING "a writable path cannot lie in a read-only one that lies in a writable one"
