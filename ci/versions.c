/* Compiled first, so that an old system gets one clear message. It is part of no program. */
#include <glib.h>

/* For g_ptr_array_new_null_terminated. The Makefile keeps newer functions from being used. */
#if GLIB_MAJOR_VERSION == 2 && GLIB_MINOR_VERSION < 74
#error "permatrix needs GLib 2.74 or later, as in Debian 12 and Ubuntu 24.04"
#endif

/* For struct mount_attr in <sys/mount.h>. */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 36
#error "permatrix needs glibc 2.36 or later, as in Debian 12 and Ubuntu 24.04"
#endif
