/* HTML pages that need no other file and no network. */
#pragma once

#include <glib.h>

/*
 * The template of that name in reports/assets, with `content` in place of {{content}}. Any other
 * {{NAME}} becomes that asset, and {{NAME.hash}} what lets it, and only it, be used.
 */
char *page_fill(const char *template, const char *content);

/* Appends markup in which each argument stays text. */
void page_append(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
