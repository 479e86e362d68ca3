/*
 * `probe STEP [then STEP]...` runs each step in a child, so that a filter that kills hides no later
 * step. Its sockets can name only loopback, an isolated world's own second address, a path or an
 * abstract name; a vsock is created and never connected.
 *
 * It needs only libc, and on Windows Winsock. `make cross` leaves these in `build/cross/`:
 *
 *   Build                    Steps                                     Has been
 *   ----------------------   ---------------------------------------   ----------------------------
 *   musl/probe (x86-64)      All                                       Run
 *   aarch64/probe            All but those for x86's other system      Compiled only
 *                            call ABIs
 *   macos/permatrix-probe    Those of POSIX, and attributes            Compiled only; its POSIX
 *    (arm64)                                                           steps run on Linux
 *   windows/probe.exe        Files, TCP and UDP, threads and streams   Run under Wine only
 *
 * For another Unix, build `main.c`, `streams.c`, `posix_*.c` and a copy of `posix.c` from
 * `harness/probe/program/`, and add steps to the copy. A guarantee is `unsupported`, and never
 * counted as kept, if the build lacks one of its steps or is not for its `platform`.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

static bool any_failed;

bool say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs(PROBE_PREFIX, stdout);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    return true;
}

void say_finished(void)
{
    fputs(any_failed ? PROBE_PARTLY_FAILED : PROBE_SUCCEEDED, stdout);
    fflush(stdout);
}

void announce_waiting(void)
{
    fputs(PROBE_WAITING, stdout);
    fflush(stdout);
}

void lack(const char *what)
{
    printf(PROBE_UNKNOWN "%s\n", what);
    exit(EXIT_MISUSED);
}

bool wrong(const char *what)
{
    printf(PROBE_STEP_FAILED "%s\n", what);
    fflush(stdout);
    errno = 0;
    return false;
}

long long number(const char *text)
{
    return strtoll(text, NULL, 0);
}

bool step_run(const struct operation *operation, char *const *arguments)
{
    errno = 0;
    bool worked = operation->run(arguments);
    if (!worked && errno != 0)
        printf(PROBE_STEP_FAILED "%s: %s\n", operation->name, strerror(errno));
    fflush(stdout);
    return worked;
}

static bool echo(char *const *words)
{
    fputs(PROBE_PREFIX "got", stdout);
    for (; *words; words++)
        printf(" [%s]", *words);
    return putchar('\n') != EOF;
}

static bool show_variable(char *const *arguments)
{
    const char *value = getenv(arguments[0]);
    return value ? say("%s=%s", arguments[0], value) : wrong("the variable is not set");
}

static bool leave(char *const *arguments)
{
    say_finished();
    exit((int)number(arguments[0]));
}

bool do_nothing(char *const *arguments)
{
    (void)arguments;
    return true;
}

static const struct operation portable_operations[] = {
    { "echo", 0, echo, IN_PLACE },
    { "getenv", 1, show_variable, IN_PLACE },
    { "exit", 1, leave, IN_PLACE },
    { NULL, 0, NULL, APART },
};

static const struct operation *find_in(const struct operation *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

static const struct operation *find(const char *name)
{
    const struct operation *found = find_in(portable_operations, name);
    for (size_t i = 0; !found && platform_operations[i]; i++)
        found = find_in(platform_operations[i], name);
    return found;
}

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

int probe_main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], PROBE_SEPARATOR) == 0)
            argv[i] = NULL;
    }
    printf(PROBE_STARTED PROBE_WORD_COUNT, argc);
    fflush(stdout);

    for (char **step = argv + 1; step < argv + argc; step += count_words(step) + 1) {
        const struct operation *operation = step[0] ? find(step[0]) : NULL;
        if (!operation)
            lack(step[0] ? step[0] : "");
        if (count_words(step + 1) < operation->least_arguments) {
            say("%s needs %d arguments", step[0], (int)operation->least_arguments);
            return EXIT_MISUSED;
        }
        if ((operation->placement != IN_PLACE && !platform_run_apart(operation, step + 1)) ||
            (operation->placement != APART && !step_run(operation, step + 1)))
            any_failed = true;
    }
    say_finished();
    return 0;
}
