/* Why a host refuses what a sandbox needs, in words that say what to do about it. */
#pragma once

#include <glib.h>

#define HOST_LANDLOCK_REMEDY                                                                       \
    "this kernel has no Landlock, or a container hides it: it needs Linux 5.13 or later with "     \
    "'landlock' in the lsm= boot option"

/* If the host's settings explain a failure to make or use namespaces, appends cause and remedy. */
void host_explain_namespaces(GError *error);
