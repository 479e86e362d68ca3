/* For LD_PRELOAD: a program that asks for Landlock's version is told LANDLOCK_ABI. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef LANDLOCK_ABI
#define LANDLOCK_ABI 2
#endif

long syscall(long number, ...) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    long given[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        given[i] = va_arg(list, long);
    va_end(list);
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long result = real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    return number == SYS_landlock_create_ruleset && !given[0] && result > LANDLOCK_ABI
               ? LANDLOCK_ABI
               : result;
}
