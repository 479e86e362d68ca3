/* What each kind of world provides to world.c. */
#pragma once

#include "harness/world/world.h"

/* A world being made, as the new process inherits it. */
struct world_birth {
    const struct world_spec *spec;
    world_body *body;
    const void *data;
    int channel;
    enum world_kind kind;
};

/* In the new process, first: lets go of the caller's terminal, signals, environment and files. */
void world_detach(struct world_birth *birth);

/* In the new process, last: tells the maker that the world stands, or why it does not. */
G_GNUC_NORETURN void world_run_body(const struct world_birth *birth, const char *root);
G_GNUC_NORETURN void world_abort(const struct world_birth *birth, const GError *error);

/* A process that ends its world on SIGTERM or when its maker dies, and removes the scratch folder.
 */
typedef void world_keeper(struct world_birth *birth, const char *scratch, pid_t maker);

/* These set handle->pid if they made a process, whatever they return. platform.h has other kinds.
 */
bool world_start_keeper(struct world_birth *birth, world_handle *handle, world_keeper *keep,
                        GError **error);
bool plain_world_start(struct world_birth *birth, world_handle *handle, GError **error);
