/* Included before every source on macOS: what glibc has under another name, or as a trifle. */
#pragma once

/* The first gives <ucontext.h>, and the second keeps all that is not POSIX. */
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE

#include <crt_externs.h>
#include <errno.h>
#include <string.h>

extern char **environ;
typedef void (*sighandler_t)(int);

#define program_invocation_name ((*_NSGetArgv())[0])
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define MAP_STACK 0

/* Only ever used to walk through folders. */
#define O_PATH O_SEARCH

#define TEMP_FAILURE_RETRY(call)                                                                   \
    ({                                                                                             \
        long retried;                                                                              \
        while ((retried = (long)(call)) == -1 && errno == EINTR)                                   \
            continue;                                                                              \
        retried;                                                                                   \
    })

/* macOS has this only from 15.4. */
#define strchrnul find_or_end
static inline char *find_or_end(const char *text, int byte)
{
    return (char *)text + strcspn(text, (const char[]){ (char)byte, '\0' });
}

#define mempcpy copy_and_advance
static inline void *copy_and_advance(void *to, const void *from, size_t size)
{
    return (char *)memcpy(to, from, size) + size;
}
