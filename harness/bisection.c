#include "harness/bisection.h"

#include <stdlib.h>

#include "harness/version.h"

/* The release nearest the middle that is still worth asking about, or 0. */
static size_t choose(const struct bisection *range, const bool *unjudged)
{
    size_t middle = range->last_same + (range->first_changed - range->last_same) / 2;
    size_t best = 0;
    for (size_t each = range->last_same + 1; each < range->first_changed; each++) {
        if (!unjudged[each] &&
            (!best || labs((long)each - (long)middle) < labs((long)best - (long)middle)))
            best = each;
    }
    return best;
}

bool bisection_narrow(struct bisection *range, bisection_probe *probe, void *data)
{
    g_autofree bool *unjudged = g_new0(bool, range->first_changed + 1);
    for (size_t release; (release = choose(range, unjudged));) {
        switch (probe(release, data)) {
        case BISECTION_ABORT:
            return false;
        case BISECTION_UNJUDGED:
            unjudged[release] = true;
            break;
        case BISECTION_SAME:
            range->last_same = release;
            break;
        case BISECTION_CHANGED:
            range->first_changed = release;
            break;
        }
    }
    return true;
}

static int by_version(const void *left, const void *right)
{
    return version_compare(*(const char *const *)left, *(const char *const *)right);
}

GPtrArray *bisection_releases(const json_t *versions, const char *from, const char *to)
{
    GPtrArray *releases = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(versions); i++) {
        const char *version = json_string_value(json_array_get(versions, i));
        if (version && version_is_plain(version) && version_compare(version, from) > 0 &&
            version_compare(version, to) < 0)
            g_ptr_array_add(releases, g_strdup(version));
    }
    g_ptr_array_sort(releases, by_version);
    g_ptr_array_insert(releases, 0, g_strdup(from));
    g_ptr_array_add(releases, g_strdup(to));
    return releases;
}
