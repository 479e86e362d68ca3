/* Git's index, as far as it says where submodules are. Pure. */
#pragma once

#include <glib.h>

enum git_hash_bytes {
    GIT_SHA1_BYTES = 20,
    GIT_SHA256_BYTES = 32
};

/* Adds the path of each submodule, up to the end of the data or the first entry that is damaged. */
void git_index_list_submodules(const GString *index, enum git_hash_bytes hash, GPtrArray *paths);
