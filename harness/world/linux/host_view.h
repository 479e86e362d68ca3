/* The file tree that an isolated world sees: the host's, read-only, less what is private. */
#pragma once

#include "harness/world/world.h"

#define HOST_VIEW_SCRATCH "/world"

enum {
    HOST_VIEW_UID = 1000
};

struct host_view {
    const struct world_spec *spec;
    const char *home; /* the caller's, or NULL */
    uid_t uid;        /* who will own the scratch folders */
    gid_t gid;
    bool as_stranger; /* that user is not the caller, so can read only what everybody can */
};

/* Builds the tree and makes it the root. Needs fresh user, mount and pid namespaces. */
bool host_view_enter(const struct host_view *view, GError **error);

/* For traced worlds too: the real paths of the caller's homes, NULL-terminated. */
GPtrArray *host_view_find_homes(const char *home);

/* For traced worlds too: puts into `etc` the entries that a world has in place of the host's. */
bool host_view_lay_etc(const char *etc, const char *root, uid_t uid, gid_t gid,
                       const char *const *own_names, GError **error);
