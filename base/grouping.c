#include "base/grouping.h"

grouping *grouping_new(void)
{
    grouping *created = g_new(grouping, 1);
    *created = (grouping){ g_ptr_array_new_with_free_func(g_free),
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                           g_hash_table_new(g_str_hash, g_str_equal) };
    return created;
}

void grouping_free(grouping *grouping)
{
    if (!grouping)
        return;
    g_hash_table_unref(grouping->by_key);
    g_ptr_array_unref(grouping->groups);
    g_ptr_array_unref(grouping->keys);
    g_free(grouping);
}

void grouping_add(grouping *grouping, const char *key, const void *member)
{
    GPtrArray *group = g_hash_table_lookup(grouping->by_key, key);
    if (!group) {
        char *kept = g_strdup(key);
        group = g_ptr_array_new();
        g_ptr_array_add(grouping->keys, kept);
        g_ptr_array_add(grouping->groups, group);
        g_hash_table_insert(grouping->by_key, kept, group);
    }
    g_ptr_array_add(group, (void *)member);
}

const GPtrArray *grouping_find(const grouping *grouping, const char *key)
{
    return g_hash_table_lookup(grouping->by_key, key);
}
