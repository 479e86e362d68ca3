/* Operations on open streams, through the two calls that every platform's libc has for them. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

enum {
    CHUNK_BYTES = 4096
};

bool mark(int fd)
{
    return fd >= 0 && write(fd, PROBE_MARK "\n", MARK_BYTES + 1) == MARK_BYTES + 1;
}

bool expect_mark(int fd)
{
    char text[MARK_BYTES + 1] = { 0 };
    if (fd < 0 || read(fd, text, sizeof text) < 0)
        return false;
    return memcmp(text, PROBE_MARK, MARK_BYTES) == 0 || wrong("other bytes arrived");
}

bool show(int fd)
{
    char chunk[CHUNK_BYTES];
    ssize_t count = -1;
    while (fd >= 0 && (count = read(fd, chunk, sizeof chunk)) > 0)
        fwrite(chunk, 1, (size_t)count, stdout);
    if (count == 0)
        putchar('\n');
    return count == 0;
}

static bool read_input(char *const *arguments)
{
    (void)arguments;
    return show(STDIN_FILENO);
}

static bool flood(char *const *arguments)
{
    for (long long left = number(arguments[0]); left > 0; left--)
        putchar(left % 80 == 1 ? '\n' : '.');
    return fflush(stdout) == 0;
}

const struct operation stream_operations[] = {
    { "read-stdin", 0, read_input, APART },
    { "flood", 1, flood, APART },
    { NULL, 0, NULL, APART },
};
