#include "sandbox/linux/broker/census.h"

#include <fcntl.h>

#include "sandbox/linux/broker/resolve.h"

struct count {
    unsigned round;
    unsigned links, found;
    struct statx_timestamp changed; /* a name that moves meanwhile could be found twice */
};

struct census {
    const struct plan *plan;
    census_filter *is_writable;
    void *data;
    GHashTable *counts;
    GHashTable *folders; /* of this round: roots may overlap, and mounts may repeat */
    const struct statx *wanted;
    unsigned whole_round; /* the latest that searched every root */
    unsigned round;
};

struct census *census_new(const struct plan *plan, census_filter *is_writable, void *data)
{
    struct census *census = g_new(struct census, 1);
    *census =
        (struct census){ plan, is_writable, data, file_table_new(), .folders = file_table_new() };
    return census;
}

static struct count *start_count(struct census *census, const struct statx *file)
{
    const struct count count = { census->round, file->stx_nlink, 0, file->stx_ctime };
    struct count *kept = g_memdup2(&count, sizeof count);
    file_table_insert(census->counts, file, kept);
    return kept;
}

static enum tree_step count_entry(const struct tree_entry *entry, void *data)
{
    struct census *census = data;
    struct statx status;
    if (!resolve_status(entry->folder, entry->name, &status) ||
        status.stx_dev_major != census->wanted->stx_dev_major)
        return TREE_SKIP;
    if (S_ISDIR(status.stx_mode)) {
        if (file_table_contains(census->folders, &status))
            return TREE_SKIP;
        file_table_insert(census->folders, &status, NULL);
        return TREE_GO_ON;
    }
    if (status.stx_nlink < 2)
        return TREE_SKIP;
    struct count *count = file_table_lookup(census->counts, &status);
    if (!count || count->round != census->round)
        count = start_count(census, &status);
    count->found += count->changed.tv_sec == status.stx_ctime.tv_sec &&
                    count->changed.tv_nsec == status.stx_ctime.tv_nsec &&
                    census->is_writable(entry->path, census->data);
    return TREE_SKIP;
}

/* A folder that cannot be listed only leaves names uncounted, which is the safe side. */
static void count_root(struct census *census, const char *root)
{
    bool is_whole = true;
    if (count_entry(&(struct tree_entry){ root, root, AT_FDCWD, true }, census) == TREE_GO_ON)
        tree_walk(root, count_entry, census, &is_whole);
}

static bool is_complete(const struct count *count, const struct statx *file)
{
    return count && count->found >= count->links && count->links >= file->stx_nlink;
}

/* Workspaces first, since the search of a crowded /tmp is then seldom needed. */
static void search(struct census *census)
{
    const GPtrArray *workspaces = census->plan->survey->workspaces;
    for (size_t i = 0; i < workspaces->len; i++) {
        if (plan_rule_for(census->plan, workspaces->pdata[i])->access == ACCESS_WRITE)
            count_root(census, workspaces->pdata[i]);
    }
    const struct count *count = file_table_lookup(census->counts, census->wanted);
    bool is_settled = is_complete(count, census->wanted);
    for (size_t i = 1; !is_settled && i < census->plan->rules->len; i++) {
        if (plan_rule_at(census->plan, i)->access == ACCESS_WRITE)
            count_root(census, plan_rule_at(census->plan, i)->path);
    }
    if (!is_settled)
        census->whole_round = census->round;
}

bool census_has_all_names(struct census *census, const struct statx *file)
{
    const struct count *count = file_table_lookup(census->counts, file);
    if (is_complete(count, file))
        return true;
    if (count && count->round == census->whole_round && count->links == file->stx_nlink)
        return false;
    census->round++;
    census->wanted = file;
    g_hash_table_remove_all(census->folders);
    start_count(census, file);
    search(census);
    return is_complete(file_table_lookup(census->counts, file), file);
}

void census_note_link(struct census *census, const struct statx *file)
{
    if (file->stx_nlink > 1 && !is_complete(file_table_lookup(census->counts, file), file))
        return;
    struct count *count = start_count(census, file);
    count->found = ++count->links;
}
