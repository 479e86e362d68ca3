/* What each kind of world provides to world.c. */
#pragma once

#include "harness/world/world.h"

/* A world being made, as the new process inherits it. */
struct world_birth {
    const struct world_spec *spec;
    world_body *body;
    const void *data;
    int channel;
};

/* In the new process, first: lets go of the caller's terminal, signals, environment and files. */
void world_detach(struct world_birth *birth);

/* In the new process, last: tells the maker that the world stands, or why it does not. */
G_GNUC_NORETURN void world_run_body(const struct world_birth *birth, const char *root);
G_GNUC_NORETURN void world_abort(const struct world_birth *birth, const GError *error);

/* Sets handle->pid if it made a process, whatever it returns. platform.h has the other kind. */
bool plain_world_start(struct world_birth *birth, world_handle *handle, GError **error);
