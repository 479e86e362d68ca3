/*
 * All that the harness needs beyond POSIX. harness/world/linux/ provides the whole of it.
 * harness/world/posix/ has no isolated world, and so refuses what only such a world may do. The
 * Makefile picks one.
 */
#pragma once

#include "harness/world/process.h"
#include "harness/world/world_kinds.h"

/* Isolated worlds. Starting sets handle->pid if it made a process, whatever it returns. */
bool isolated_world_start(struct world_birth *birth, world_handle *handle, GError **error);
void isolated_world_end_processes(void);
const char *isolated_world_remedy(void);
bool traced_world_start(struct world_birth *birth, world_handle *handle, GError **error);

/* In a process that the body starts: gives up all ways into the body's memory. Sets errno. */
bool platform_step_below_body(void);

/* In any world but a plain one: whoever executes the program gets the other. Sets errno. */
bool platform_substitute_program(const char *program, const char *substitute);

/* Whether a process whose parent dies becomes the child of the one that tracks it. */
extern const bool platform_adopts_orphans;

/* In a plain or traced world: prepares this process to end all that it will start, at whatever
 * depth. */
bool platform_track_processes(GError **error);

/* Ends those, and waits for that. `root` is the world's. */
void platform_end_processes(const char *root);

/*
 * Simulates what a host can lack that sandboxes are built on; linux/host_fault.h lists the
 * faults. Gives them to the calling process, for good, and then proves that it has each. The list
 * may be NULL. A fault that mounts needs an isolated world's capabilities, and one that sets a
 * limit does so for the caller's whole user namespace. Sets errno too.
 */
bool host_fault_impose(const char *const *names, GError **error);

/* Gives the calling process a user namespace, and so limits, of its own. */
bool host_fault_enter_user_namespace(GError **error);

/* Mounts, for an isolated world only. These and the rest leave a failure's cause in errno. */
bool platform_mount_fresh(const char *folder);
bool platform_mount_shared(const char *source, const char *target);
void platform_unmount(const char *path);

/* A new message queue, as a descriptor that becomes readable with a message. */
int platform_queue_open(const char *name);
void platform_queue_remove(const char *name);
