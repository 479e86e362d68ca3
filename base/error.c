#include "base/error.h"

#include <errno.h>
#include <string.h>

bool error_set(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PERMATRIX_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, PERMATRIX_ERROR, code, "%s: %s", context, strerror(code));
    return false;
}
