/*
 * What this build's objects and Debian's static libraries take from a glibc later than 2.28. Only
 * `make dist` links it. Whatever else they come to need fails that link, and belongs here.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-*, readability-inconsistent-*) */

/* Zero means that there may be other threads, which is always safe to assume. */
char __libc_single_threaded;

int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

/* Runs between fork and exec, so it allocates nothing. Like glibc's, it aborts rather than leak. */
void closefrom(int lowest)
{
    if (close_range(lowest, ~0U, 0) == 0)
        return;
    /* Linux before 5.9, or a container's filter that is as old. */
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dirent64 entry;
    while (true) {
        long size = syscall(SYS_getdents64, folder, &entry, sizeof entry);
        if (size < 0)
            abort();
        if (size == 0)
            break;
        int fd = entry.d_name[0] == '.' ? -1 : (int)strtol(entry.d_name, NULL, 10);
        if (fd >= lowest && fd != folder)
            close(fd);
        /* More than one entry may have been read. */
        lseek(folder, entry.d_off, SEEK_SET);
    }
    close(folder);
}

/* The programs never set a locale, so this is the same constant text. */
const char *strerrordesc_np(int number)
{
    return strerror(number);
}

void arc4random_buf(void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(getrandom((char *)buffer + done, size - done, 0));
        if (got < 0)
            abort();
        done += (size_t)got;
    }
}

uint32_t arc4random(void)
{
    uint32_t value;
    arc4random_buf(&value, sizeof value);
    return value;
}

#if __GLIBC_PREREQ(2, 38)
/* The headers now choose the versions for C23, which differ only in reading "0b" as binary. */
#define AS_BEFORE_C23(type, name, parameters, arguments)                                           \
    type older_##name parameters __asm__(#name);                                                   \
    type __isoc23_##name parameters;                                                               \
    type __isoc23_##name parameters                                                                \
    {                                                                                              \
        return older_##name arguments;                                                             \
    }
#define NUMBER_READER(type, name)                                                                  \
    AS_BEFORE_C23(type, name, (const char *text, char **end, int base), (text, end, base))         \
    AS_BEFORE_C23(type, name##_l, (const char *text, char **end, int base, locale_t locale),       \
                  (text, end, base, locale))
#define SCANNER(name, source_type)                                                                 \
    int older_v##name(source_type, const char *, va_list) __asm__("__isoc99_v" #name);             \
    int __isoc23_##name(source_type source, const char *format, ...);                              \
    int __isoc23_##name(source_type source, const char *format, ...)                               \
    {                                                                                              \
        va_list targets;                                                                           \
        va_start(targets, format);                                                                 \
        int count = older_v##name(source, format, targets);                                        \
        va_end(targets);                                                                           \
        return count;                                                                              \
    }

NUMBER_READER(long, strtol)
NUMBER_READER(long long, strtoll)
NUMBER_READER(unsigned long, strtoul)
NUMBER_READER(unsigned long long, strtoull)
SCANNER(sscanf, const char *)
SCANNER(fscanf, FILE *)

size_t strlcpy(char *to, const char *from, size_t size)
{
    return (size_t)snprintf(to, size, "%s", from);
}

size_t strlcat(char *to, const char *from, size_t size)
{
    size_t length = strnlen(to, size);
    return length + strlcpy(to + length, from, size - length);
}
#endif

/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-*, readability-inconsistent-*) */
