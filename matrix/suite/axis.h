/* The axes of one suite, with their values gathered from the case files. */
#pragma once

#include "base/toml.h"

enum {
    AXES_MAX = 8
};

struct axis_value {
    const char *name;
    const toml_file *file;
    const json_t *table; /* as written */
    json_t *layer;       /* its part of a scenario, with presets filled in */
};

typedef struct axis {
    char *name;
    GArray *values;     /* of struct axis_value, in the order written */
    GHashTable *places; /* name to index + 1 */
} axis;

/* One value of each axis, by index. */
struct point {
    size_t at[AXES_MAX];
};

/* Borrows from the files. A name that two of them define is an error. */
axis *axis_gather(const GPtrArray *files, const char *name, GError **error);
void axis_free(axis *axis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(axis, axis_free)

static inline const struct axis_value *axis_value(const axis *axis, size_t index)
{
    return &g_array_index(axis->values, struct axis_value, index);
}

/* NULL if there is none. */
const struct axis_value *axis_find(const axis *axis, const char *name);

/* "did you mean ...?" for a name that is not a value. */
char *axis_suggest(const axis *axis, const char *name);

/* A table's scenario keys, merged over those of the presets that it names in "use". */
json_t *axis_resolve_layer(const GPtrArray *files, const toml_file *file, const json_t *table,
                           GError **error);
