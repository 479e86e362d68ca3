/* Sorting things into groups by a key, keeping the order in which the keys first came. */
#pragma once

#include <glib.h>

typedef struct grouping {
    GPtrArray *keys;
    GPtrArray *groups;  /* of GPtrArray, beside the keys; the members are borrowed */
    GHashTable *by_key; /* private */
} grouping;

grouping *grouping_new(void);
void grouping_free(grouping *grouping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grouping, grouping_free)

void grouping_add(grouping *grouping, const char *key, const void *member);

/* NULL if no member has that key. */
const GPtrArray *grouping_find(const grouping *grouping, const char *key);
