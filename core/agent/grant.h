/* Additional permissions: paths to read or write, and the network, on top of a profile. */
#pragma once

#include "base/json.h"
#include "sandbox/profile.h"

typedef struct grant {
    bool network;
    json_t *paths; /* an object: each absolute path, with true if it may be written too */
} grant;

/* The model writes "file_system", the client "fileSystem". */
enum grant_spelling {
    SPELLING_MODEL,
    SPELLING_CLIENT,
};

grant *grant_new(void);
void grant_free(grant *grant);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grant, grant_free)

/*
 * Reads {"file_system": {"read": [...], "write": [...]}, "network": {"enabled": ...}}; NULL is an
 * empty grant. Symlinks are followed now, so that whoever is asked sees what would be opened.
 */
grant *grant_parse(const json_t *value, enum grant_spelling spelling, const char *cwd,
                   GError **error);
json_t *grant_to_json(const grant *grant, enum grant_spelling spelling);

bool grant_is_empty(const grant *grant);

/* Whether held gives all that wanted does. */
bool grant_covers(const grant *held, const grant *wanted);

void grant_add(grant *sum, const grant *more);

/* The entries of offered that limit covers. */
grant *grant_within(const grant *offered, const grant *limit);

/* A path that has come to lead through a symlink since it was granted is left out. */
void grant_apply(const grant *grant, struct profile *profile);
