#include "sandbox/linux/traffic.h"

#include <fcntl.h>
#include <string.h>

#include "base/fd.h"

static bool is_failure(const char *counter)
{
    static const char *const names[] = { "OutNoRoutes", "AttemptFails", "NoPorts", "Ip6OutNoRoutes",
                                         "Udp6NoPorts" };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(counter, names[i]) == 0)
            return true;
    }
    return false;
}

static bool read_table(const char *path, char *text, size_t size)
{
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    text[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* A line of names, then a line of their values, and so on. */
static bool rows_show_failure(char *text)
{
    for (char *names, *values; (names = strsep(&text, "\n")) && (values = strsep(&text, "\n"));) {
        for (char *name, *value; (name = strsep(&names, " ")) && (value = strsep(&values, " "));) {
            if (is_failure(name) && strcmp(value, "0") != 0)
                return true;
        }
    }
    return false;
}

/* A name and its value on each line. */
static bool pairs_show_failure(char *text)
{
    char *rest = NULL;
    for (char *name, *value;
         (name = strtok_r(text, " \t\n", &rest)) && (value = strtok_r(NULL, " \t\n", &rest));
         text = NULL) {
        if (is_failure(name) && strcmp(value, "0") != 0)
            return true;
    }
    return false;
}

bool traffic_has_failed(void)
{
    char text[16 * 1024];
    return (read_table("/proc/net/snmp", text, sizeof text) && rows_show_failure(text)) ||
           (read_table("/proc/net/snmp6", text, sizeof text) && pairs_show_failure(text));
}
