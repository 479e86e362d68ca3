/* What a terminal would show of a program's output. */
#pragma once

#include <glib.h>

/* Large, so that a prompt neither wraps nor scrolls. */
enum {
    SCREEN_ROWS = 100,
    SCREEN_COLUMNS = 400,
};

typedef struct screen screen;

/* A terminal answers some of what it is sent, and this one does so on the descriptor. */
screen *screen_new(int reply_fd);
void screen_free(screen *screen);

void screen_write(screen *screen, const char *bytes, size_t size);

/* Its lines in UTF-8, with no spaces at their ends, and no blank ones at the bottom. */
char *screen_text(const screen *screen);
