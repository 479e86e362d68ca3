/* Descriptions: the TOML files that say how to start a target or a sandbox. */
#pragma once

#include "base/toml.h"

struct description_kind {
    const char *noun;   /* for messages: "target" */
    const char *folder; /* of the built-in ones: "cases/targets/" */
    /* Checks one file, and may rewrite its table. `extends` and `program` must be strings. */
    bool (*check)(const toml_file *file, const void *data, GError **error);
    /* Merges that file into what it extends. NULL for json_merge. */
    bool (*merge)(json_t *whole, const toml_file *file, GError **error);
};

/*
 * A built-in name or a file's path, merged into those that it extends. `program` and `expose` start
 * from their own file's folder. The keys of "lineage" name the files that went into it.
 */
json_t *description_load(const struct description_kind *kind, const char *name, const void *data,
                         GError **error);
