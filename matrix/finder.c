#include "matrix/finder.h"

#include <string.h>

#include "base/glob.h"
#include "base/grouping.h"

enum {
    LONG_LIST_BYTES = 100
};

struct finder {
    GPtrArray *all;
    grouping *by_part; /* of an id, between its slashes */
};

finder *finder_new(const record *record)
{
    finder *created = g_new(finder, 1);
    *created = (finder){ record_list(record), grouping_new() };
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

void finder_free(finder *finder)
{
    if (!finder)
        return;
    g_ptr_array_unref(finder->all);
    grouping_free(finder->by_part);
    g_free(finder);
}

/* A plain part of the glob is a part of each id that it matches. Returns the rarest's, or NULL. */
static const GPtrArray *candidates_for(const finder *finder, const char *glob)
{
    const GPtrArray *fewest = finder->all;
    g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
    bool in_braces = false;
    for (char **part = parts; *part && fewest; part++) {
        if (!in_braces && !strpbrk(*part, "*?{")) {
            const GPtrArray *having = grouping_find(finder->by_part, *part);
            fewest = !having || having->len < fewest->len ? having : fewest;
        }
        for (const char *at = *part; *at; at++)
            in_braces = *at == '{' || (in_braces && *at != '}');
    }
    return fewest;
}

static void add_matches(const finder *finder, const char *glob, GHashTable *found)
{
    const GPtrArray *candidates = candidates_for(finder, glob);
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

GPtrArray *finder_match(const finder *finder, const char *glob)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    const char *list = find_long_list(glob);
    if (list) {
        /* Taken one at a time, each choice has few candidates. */
        g_auto(GStrv) narrower = glob_split_list(glob, list);
        for (size_t i = 0; narrower[i]; i++)
            add_matches(finder, narrower[i], found);
    } else {
        add_matches(finder, glob, found);
    }

    GPtrArray *matching = g_ptr_array_sized_new(g_hash_table_size(found));
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    for (void *member; g_hash_table_iter_next(&each, &member, NULL);)
        g_ptr_array_add(matching, member);
    g_ptr_array_sort(matching, result_compare_ids);
    return matching;
}
