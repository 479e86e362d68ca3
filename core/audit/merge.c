/* One cause is one finding, however many rules share it. */
#include "core/audit/check.h"

#define MAX_LINES_LISTED 20

/* What else must be equal for two findings of a hazard to have one cause. */
static const enum {
    SHARED_NEVER,
    SHARED_FIX,
    SHARED_MESSAGE,
} SHARING[HAZARDS] = {
    [HAZARD_FLAG_POSITION] = SHARED_FIX,
    [HAZARD_FILE_GUARD] = SHARED_FIX,
    [HAZARD_HIDDEN_COMMAND] = SHARED_FIX,
    [HAZARD_REMOVAL_UNNOTICED] = SHARED_FIX,
    [HAZARD_ALLOW_ANY_PATH] = SHARED_FIX,
    [HAZARD_ALLOW_READ_ONLY] = SHARED_FIX,
    [HAZARD_SAVED_COMMAND] = SHARED_FIX,
    [HAZARD_REDUNDANT] = SHARED_FIX,
    /* The message names the program, the word or the covering rule. */
    [HAZARD_NEVER_MATCHES] = SHARED_MESSAGE,
    [HAZARD_ALLOW_CAN_WRITE] = SHARED_MESSAGE,
    [HAZARD_ALLOW_PROJECT_CODE] = SHARED_MESSAGE,
    [HAZARD_PATH_BOUND] = SHARED_MESSAGE,
    [HAZARD_SHADOWED] = SHARED_MESSAGE,
};

/* NULL for a finding that stands alone, as every error does. */
static char *cause_of(const struct finding *finding)
{
    if (finding->severity == SEVERITY_ERROR || SHARING[finding->hazard] == SHARED_NEVER)
        return NULL;
    return g_strdup_printf("%d %d %s\n%s\n%s", finding->hazard, finding->severity, finding->path,
                           finding->fix,
                           SHARING[finding->hazard] == SHARED_MESSAGE ? finding->message : "");
}

static int compare_lines(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    return (a->line > b->line) - (a->line < b->line);
}

/* group is in the order of lines. Rules made in a loop share theirs. */
static const char *other_lines(audit *audit, const GPtrArray *group, unsigned own_line)
{
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned previous = own_line, count = 0;
    for (size_t i = 0; i < group->len; i++) {
        unsigned line = ((const struct finding *)group->pdata[i])->line;
        if (line != own_line && line != previous && ++count <= MAX_LINES_LISTED)
            g_string_append_printf(list, "%s%u", count > 1 ? ", " : "", line);
        previous = line;
    }
    if (count > MAX_LINES_LISTED)
        g_string_append_printf(list, " and %u more", count - MAX_LINES_LISTED);
    return count == 0
               ? ""
               : audit_printf(audit, " (likewise at line%s %s)", count > 1 ? "s" : "", list->str);
}

/* Takes out of the group the first finding whose example does the most, to speak for all. */
static struct finding *take_gravest(audit *audit, GPtrArray *group)
{
    size_t gravest = 0;
    for (size_t i = 1; i < group->len; i++) {
        const struct finding *finding = group->pdata[i], *best = group->pdata[gravest];
        if (finding->tried.script && finding->tried.predicted > best->tried.predicted)
            gravest = i;
    }
    struct finding *finding = g_ptr_array_steal_index(group, gravest);
    finding->message =
        audit_printf(audit, "%s%s", finding->message, other_lines(audit, group, finding->line));
    return finding;
}

void audit_merge_findings(audit *audit)
{
    g_ptr_array_sort(audit->findings, compare_lines);
    size_t count;
    g_autofree struct finding **all = (struct finding **)g_ptr_array_steal(audit->findings, &count);
    g_autoptr(GHashTable) by_cause = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *cause = cause_of(all[i]);
        GPtrArray *group = cause ? g_hash_table_lookup(by_cause, cause) : NULL;
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new_with_free_func(g_free));
            if (cause)
                g_hash_table_insert(by_cause, g_steal_pointer(&cause), group);
        }
        g_ptr_array_add(group, all[i]);
    }
    for (size_t i = 0; i < groups->len; i++)
        g_ptr_array_add(audit->findings, take_gravest(audit, groups->pdata[i]));
}
