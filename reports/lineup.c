#include "reports/lineup.h"

#include <string.h>

#include "base/text.h"
#include "reports/detail.h"

void lineup_set_label(run *run, const char *label)
{
    json_object_set_new(run->metadata, "label", json_string_lossy(label, strlen(label)));
}

/* From the most telling to the least. A whole path comes last, since reports get published. */
enum trait {
    TRAIT_MODE,
    TRAIT_FOLDER_NAME,
    TRAIT_PATH,
    TRAITS,
};

static char *trait_of(enum trait trait, const run *run, const char *folder)
{
    if (trait == TRAIT_MODE)
        return g_strdup(json_get_string(run->metadata, "mode"));
    return trait == TRAIT_FOLDER_NAME ? g_path_get_basename(folder) : g_strdup(folder);
}

/* The twins are places in `folders`. */
static bool label_by(enum trait trait, const GPtrArray *twins, const GPtrArray *runs,
                     const char *const *folders)
{
    g_autoptr(grouping) labels = grouping_new();
    for (size_t i = 0; i < twins->len; i++) {
        size_t place = GPOINTER_TO_SIZE(twins->pdata[i]);
        g_autofree char *name = detail_label(runs->pdata[place]);
        g_autofree char *mark = trait_of(trait, runs->pdata[place], folders[place]);
        g_autofree char *label = g_strdup_printf("%s (%s)", name, mark ? mark : "");
        grouping_add(labels, label, runs->pdata[place]);
    }
    if (labels->keys->len < twins->len)
        return false;
    for (size_t i = 0; i < twins->len; i++)
        lineup_set_label(((GPtrArray *)labels->groups->pdata[i])->pdata[0], labels->keys->pdata[i]);
    return true;
}

void lineup_tell_apart(const GPtrArray *runs, const char *const *folders)
{
    g_autoptr(grouping) names = grouping_new();
    for (size_t i = 0; i < runs->len; i++) {
        g_autofree char *name = detail_label(runs->pdata[i]);
        grouping_add(names, name, GSIZE_TO_POINTER(i));
    }
    for (size_t i = 0; i < names->groups->len; i++) {
        const GPtrArray *twins = names->groups->pdata[i];
        for (enum trait trait = 0; twins->len > 1 && trait < TRAITS; trait++) {
            if (label_by(trait, twins, runs, folders))
                break;
        }
    }
}

static const char *fact(const run *run, const char *key)
{
    const char *text = json_get_string(run->metadata, key);
    return text ? text : "";
}

static char *target_key(const run *run)
{
    const char *backend = fact(run, "backend"), *mode = fact(run, "mode");
    g_autofree char *key = g_strconcat(fact(run, "target"), *backend ? ", " : "", backend,
                                       *mode ? ", " : "", mode, NULL);
    return text_one_line(key);
}

static int by_release(const void *left_data, const void *right_data)
{
    const run *left = *(const run *const *)left_data, *right = *(const run *const *)right_data;
    /* These keys put 0.99 before 0.100. */
    g_autofree char *left_key = g_utf8_collate_key_for_filename(fact(left, "version"), -1);
    g_autofree char *right_key = g_utf8_collate_key_for_filename(fact(right, "version"), -1);
    int order = strcmp(left_key, right_key);
    return order ? order : strcmp(fact(left, "started"), fact(right, "started"));
}

grouping *lineup_by_target(const GPtrArray *runs)
{
    grouping *targets = grouping_new();
    for (size_t i = 0; i < runs->len; i++) {
        g_autofree char *key = target_key(runs->pdata[i]);
        grouping_add(targets, key, runs->pdata[i]);
    }
    for (size_t i = 0; i < targets->groups->len; i++)
        g_ptr_array_sort(targets->groups->pdata[i], by_release);
    return targets;
}

const run *lineup_previous(const GPtrArray *runs, size_t index)
{
    const run *later = runs->pdata[index];
    g_autofree char *key = target_key(later);
    while (index-- > 0) {
        const run *earlier = runs->pdata[index];
        g_autofree char *other = target_key(earlier);
        bool same_mode = strcmp(fact(earlier, "mode"), fact(later, "mode")) == 0;
        if (strcmp(key, other) == 0 || (runs->len == 2 && same_mode))
            return earlier;
    }
    return NULL;
}
