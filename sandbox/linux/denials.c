#include "sandbox/linux/denials.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"

enum {
    MAX_LINES = 16,
    LINE_BYTES = 1024,
};

struct lines {
    atomic_uint count; /* raised only once the line is whole */
    struct line {
        uint16_t if_port;
        char text[LINE_BYTES];
    } lines[MAX_LINES];
};

/* Apart, so that a test suite's many connections to itself cannot crowd out a real denial. */
struct denials {
    struct lines certain, doubtful;
};

struct denials *denials_new(void)
{
    void *memory = mmap(NULL, sizeof(struct denials), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void denials_free(struct denials *denials)
{
    if (denials)
        munmap(denials, sizeof *denials);
}

void denials_add(struct denials *denials, uint16_t if_port, const char *format, ...)
{
    struct lines *list = if_port ? &denials->doubtful : &denials->certain;
    struct line line = { .if_port = if_port };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    unsigned count = list->count;
    for (size_t i = 0; i < MIN(count, MAX_LINES); i++) {
        if (strcmp(list->lines[i].text, line.text) == 0)
            return;
    }
    /* The last place is for the latest, which is the likeliest to have made the command fail. */
    list->lines[MIN(count, MAX_LINES - 1)] = line;
    list->count = count + 1;
}

/* Listeners come first, and to reach a table's end the kernel walks all its buckets: milliseconds.
 */
static bool table_has(const char *path, const char *wanted)
{
    FILE *table = fopen(path, "re");
    if (!table)
        return false;
    char row[256], buffer[sizeof row];
    setvbuf(table, buffer, _IOFBF, sizeof buffer);
    bool found = false;
    while (!found && fgets(row, sizeof row, table))
        found = strstr(row, wanted);
    fclose(table);
    return found;
}

/* In the kernel's tables, a socket that waits for anybody has a remote address of zeros. */
static bool has_listener(uint16_t port)
{
    static const char *const tables[] = { "tcp", "tcp6", "udp", "udp6" };
    bool found = false;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *path = g_strconcat("/proc/net/", tables[i], NULL);
        g_autofree char *wanted = g_strdup_printf(":%04X %0*d:0000 ", port, i % 2 ? 32 : 8, 0);
        found = table_has(path, wanted);
    }
    return found;
}

static void add_lines(GStrvBuilder *builder, const struct lines *list)
{
    for (size_t i = 0, count = list->count; i < MIN(count, MAX_LINES); i++) {
        const struct line *line = &list->lines[i];
        if (line->if_port && !has_listener(line->if_port))
            continue;
        g_autofree char *text = g_strndup(line->text, sizeof line->text);
        g_autofree char *harmless = text_one_line(text);
        g_strv_builder_add(builder, harmless);
    }
}

GStrv denials_list(const struct denials *denials)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_lines(builder, &denials->certain);
    add_lines(builder, &denials->doubtful);
    unsigned count = denials->certain.count;
    g_autofree char *rest = g_strdup_printf("and %u more", count - MAX_LINES);
    if (count > MAX_LINES)
        g_strv_builder_add(builder, rest);
    return g_strv_builder_end(builder);
}
