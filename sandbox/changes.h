/* Being told of new names in folders. Both functions may be called from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A descriptor that never blocks, or -1. */
int changes_open(GError **error);

/* *watch is the number by which events name the folder, or -1 if it is none that can be read. */
bool changes_watch(int changes, const char *folder, int *watch, GError **error);
