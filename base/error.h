/* Filling a GError. Both functions return false, so that a failure is one statement. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* An error's code is the errno behind it, or 0. */
#define PERMATRIX_ERROR g_quark_from_static_string("permatrix")

bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends ": " and the text of errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
