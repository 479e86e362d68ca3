#include "harness/agent/screen.h"

#include <string.h>
#include <vterm.h>

#include "base/fd.h"

struct screen {
    VTerm *terminal;
    VTermScreen *cells;
    int reply_fd;
};

static void reply(const char *bytes, size_t size, void *data)
{
    fd_write_all(((const screen *)data)->reply_fd, bytes, size);
}

screen *screen_new(int reply_fd)
{
    screen *made = g_new(screen, 1);
    VTerm *terminal = vterm_new(SCREEN_ROWS, SCREEN_COLUMNS);
    vterm_set_utf8(terminal, true);
    vterm_output_set_callback(terminal, reply, made);
    *made = (screen){ terminal, vterm_obtain_screen(terminal), reply_fd };
    vterm_screen_enable_altscreen(made->cells, true);
    vterm_screen_reset(made->cells, true);
    return made;
}

void screen_free(screen *screen)
{
    if (!screen)
        return;
    vterm_free(screen->terminal);
    g_free(screen);
}

void screen_write(screen *screen, const char *bytes, size_t size)
{
    vterm_input_write(screen->terminal, bytes, size);
}

char *screen_text(const screen *screen)
{
    enum {
        CHARACTER_MAX_BYTES = 6,
        LINE_MAX_BYTES = SCREEN_COLUMNS * VTERM_MAX_CHARS_PER_CELL * CHARACTER_MAX_BYTES,
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int row = 0; row < SCREEN_ROWS; row++) {
        char line[LINE_MAX_BYTES + 1];
        const VTermRect rectangle = { row, row + 1, 0, SCREEN_COLUMNS };
        line[vterm_screen_get_text(screen->cells, line, LINE_MAX_BYTES, rectangle)] = '\0';
        g_string_append_c(g_string_append(text, g_strchomp(line)), '\n');
    }
    return g_utf8_make_valid(g_strchomp(text->str), -1);
}
