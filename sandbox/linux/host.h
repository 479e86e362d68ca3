/* Why a host refuses what a sandbox needs, in words that say what to do about it. */
#pragma once

#include <glib.h>

#define HOST_PROC_REMEDY "/proc is not mounted; mount it: mount -t proc proc /proc"
#define HOST_LANDLOCK_REMEDY                                                                       \
    "there is no Landlock: it needs Linux 5.13 or later with 'landlock' in the lsm= boot option, " \
    "and a container or an outer sandbox may hide it"

/* What a backend with namespaces, or one without, gives up under this kernel's Landlock. */
void host_list_namespace_limits(GPtrArray *limits);
void host_list_landlock_limits(GPtrArray *limits);

/* If the host's settings explain a failure to make or use namespaces, appends cause and remedy. */
void host_explain_namespaces(GError *error);
