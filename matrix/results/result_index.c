#include "matrix/results/result_index.h"

#include <string.h>

#include "base/glob.h"
#include "base/grouping.h"

enum {
    LONG_LIST_BYTES = 100
};

struct result_index {
    GPtrArray *all;
    grouping *by_part; /* of an id, between its slashes */
};

result_index *result_index_new(const run *run)
{
    result_index *created = g_new(result_index, 1);
    *created = (result_index){ run_list(run), grouping_new() };
    for (size_t i = 0; i < created->all->len; i++) {
        const result *each = created->all->pdata[i];
        g_auto(GStrv) parts = g_strsplit(each->id, "/", -1);
        for (char **part = parts; *part; part++) {
            if (!g_strv_contains((const char *const *)part + 1, *part))
                grouping_add(created->by_part, *part, each);
        }
    }
    return created;
}

void result_index_free(result_index *result_index)
{
    if (!result_index)
        return;
    g_ptr_array_unref(result_index->all);
    grouping_free(result_index->by_part);
    g_free(result_index);
}

/* A plain part of the glob is a part of each id that it matches. Returns the rarest's, or NULL. */
static const GPtrArray *candidates_for(const result_index *result_index, const char *glob)
{
    const GPtrArray *fewest = result_index->all;
    g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
    bool in_braces = false;
    for (char **part = parts; *part && fewest; part++) {
        if (!in_braces && !strpbrk(*part, "*?{")) {
            const GPtrArray *having = grouping_find(result_index->by_part, *part);
            fewest = !having || having->len < fewest->len ? having : fewest;
        }
        for (const char *at = *part; *at; at++)
            in_braces = *at == '{' || (in_braces && *at != '}');
    }
    return fewest;
}

static void add_matches(const result_index *result_index, const char *glob, GHashTable *found)
{
    const GPtrArray *candidates = candidates_for(result_index, glob);
    for (size_t i = 0; candidates && i < candidates->len; i++) {
        result *each = candidates->pdata[i];
        if (glob_match(glob, each->id))
            g_hash_table_add(found, each);
    }
}

/* The opening brace of the first long list of choices, or NULL. */
static const char *find_long_list(const char *glob)
{
    const char *list = glob_next_list(glob);
    while (list && strchr(list, '}') - list <= LONG_LIST_BYTES)
        list = glob_next_list(strchr(list, '}'));
    return list;
}

GPtrArray *result_index_match(const result_index *result_index, const char *glob)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    const char *list = find_long_list(glob);
    if (list) {
        /* Taken one at a time, each choice has few candidates. */
        g_auto(GStrv) narrower = glob_split_list(glob, list);
        for (size_t i = 0; narrower[i]; i++)
            add_matches(result_index, narrower[i], found);
    } else {
        add_matches(result_index, glob, found);
    }

    GPtrArray *matching = g_ptr_array_sized_new(g_hash_table_size(found));
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    for (void *member; g_hash_table_iter_next(&each, &member, NULL);)
        g_ptr_array_add(matching, member);
    g_ptr_array_sort(matching, result_compare_ids);
    return matching;
}
