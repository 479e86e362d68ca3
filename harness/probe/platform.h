/* What the guarantee suite needs beyond POSIX. Failures leave their cause in errno. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The probe program, as built for this platform. */
GBytes *platform_probe_program(void);

/* These three are for an isolated world only. */
bool platform_mount_fresh(const char *folder);
bool platform_mount_shared(const char *source, const char *target);
void platform_unmount(const char *path);

/* A new message queue, as a descriptor that becomes readable with a message. */
int platform_queue_open(const char *name);
void platform_queue_remove(const char *name);

bool platform_has_attribute(const char *path, const char *name);
