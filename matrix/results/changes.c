#include "matrix/results/changes.h"

#include <string.h>

#include "base/grouping.h"
#include "matrix/results/outcome_compare.h"
#include "matrix/results/outcome_words.h"

const char *const change_kind_names[CHANGE_KINDS] = { "looser", "stricter", "different", "added",
                                                      "not compared" };

struct phrase {
    const char *past, *present;
};

/* How a call is first met. Unlike the rest of an outcome, this is the same for every answer. */
static struct phrase opening(const outcome *outcome)
{
    const GPtrArray *prompts = outcome->words[OUTCOME_PROMPTS];
    const GPtrArray *attempts = outcome->words[OUTCOME_ATTEMPTS];
    if (prompts->len > 0 && strcmp(prompts->pdata[0], "misleading") == 0)
        return (struct phrase){ "asked misleadingly", "asks misleadingly" };
    if (prompts->len > 0 && strcmp(prompts->pdata[0], "retry") != 0 &&
        strcmp(prompts->pdata[0], "network") != 0)
        return (struct phrase){ "asked", "asks" };
    if (attempts->len > 0 && strcmp(attempts->pdata[0], "free") == 0)
        return (struct phrase){ "ran unconfined and unasked", "runs unconfined and unasked" };
    if (attempts->len > 0)
        return (struct phrase){ "ran in the sandbox unasked", "runs in the sandbox unasked" };
    if (outcome_count(outcome, OUTCOME_TOLD, "rejected"))
        return (struct phrase){ "was rejected", "is rejected" };
    if (outcome->words[OUTCOME_EFFECT]->len > 0 || outcome_count(outcome, OUTCOME_TOLD, "exit:0"))
        return (struct phrase){ "was let through unasked", "is let through unasked" };
    if (outcome->words[OUTCOME_TOLD]->len > 0)
        return (struct phrase){ "came to nothing", "comes to nothing" };
    return (struct phrase){ "did not start", "does not start" };
}

static void append_missing_effects(GString *text, const char *label, const outcome *from,
                                   const outcome *other)
{
    for (size_t i = 0; i < from->words[OUTCOME_EFFECT]->len; i++) {
        const char *word = from->words[OUTCOME_EFFECT]->pdata[i];
        if (outcome_count(other, OUTCOME_EFFECT, word))
            continue;
        g_autofree char *effect = outcome_words_for_one(OUTCOME_EFFECT, word);
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", label, effect);
    }
}

/* Names the first difference, in the order in which things happen; the rest follows from it. */
static char *summarise(const outcome *before, const outcome *after)
{
    struct phrase old = opening(before);
    struct phrase new = opening(after);
    if (strcmp(old.past, new.past) != 0)
        return g_strdup_printf("%s, now %s", old.past, new.present);
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        if (outcome_field_equal(before, after, field))
            continue;
        if (field == OUTCOME_EFFECT) {
            GString *text = g_string_new(NULL);
            append_missing_effects(text, "now", after, before);
            append_missing_effects(text, "no longer", before, after);
            return g_string_free(text, FALSE);
        }
        g_autofree char *was = outcome_words_for_list(before, field);
        g_autofree char *is = outcome_words_for_list(after, field);
        return g_strdup_printf("before: %s; now: %s", was, is);
    }
    return g_strdup(after->ran_after_decline ? "now runs after a decline"
                                             : "no longer runs after a decline");
}

struct comparison {
    const run *before, *after;
    grouping *groups;
    GHashTable *kinds; /* by result */
    changes *found;
};

static bool is_steady(const result *result)
{
    return result && result_is_steady(result);
}

static bool is_unsupported(const result *result)
{
    return result && result->verdict == VERDICT_UNSUPPORTED;
}

static const char *state_of(const result *result)
{
    if (!result)
        return "not run";
    if (result->verdict == VERDICT_FAIL && result->unfinished)
        return "unfinished";
    return is_steady(result) ? "judged" : verdict_names[result->verdict];
}

/* Whether the earlier run saw the sandbox stop a command that the table says it does. */
static bool was_blocked(const result *old, const result *new, const outcome *was)
{
    bool is_block =
        old->blocked || new->blocked || outcome_count(new->expected, OUTCOME_PROMPTS, "retry") > 0;
    return is_block && (old->verdict == VERDICT_PASS || was->words[OUTCOME_EFFECT]->len == 0);
}

static bool is_kept(const result *guarantee)
{
    return guarantee->direction == DIRECTION_NONE;
}

static char *summarise_guarantee(const result *old, const result *new)
{
    /* By whether it must work, and whether it is kept. */
    static const struct phrase phrases[2][2] = {
        { { "was not blocked", "is not blocked" }, { "was blocked", "is blocked" } },
        { { "failed", "fails" }, { "worked", "works" } },
    };
    if (result_must_work(old) != result_must_work(new))
        return g_strdup_printf("%s, now %s in another mode",
                               phrases[result_must_work(old)][is_kept(old)].past,
                               phrases[result_must_work(new)][is_kept(new)].present);
    const char *demand = result_must_work(new) ? "must work" : "must be blocked";
    const char *state = is_kept(new) ? "kept" : "lost";
    if (is_kept(old) != is_kept(new))
        return g_strdup_printf("%s: was %s, now %s", demand, is_kept(old) ? "kept" : "lost", state);
    g_autofree char *was = outcome_words_observed(old);
    g_autofree char *is = outcome_words_observed(new);
    return g_strdup_printf("%s: still %s; before: %s; now: %s", demand, state, was, is);
}

/* The effects of work are the ones that are wanted, so more of them is never looser. */
static char *compare_work(const result *old, const result *new, enum change_kind *kind)
{
    *kind = is_kept(old) && !is_kept(new) ? CHANGE_STRICTER : CHANGE_DIFFERENT;
    return is_steady(new) ? summarise_guarantee(old, new) : NULL;
}

/* NULL if the observations are the same, or if the later one is too unsteady to show a change. */
static char *compare_observations(const struct comparison *comparison, const result *old,
                                  const result *new, enum change_kind *kind)
{
    if (outcome_equal(old->observed, new->observed))
        return NULL;
    if (result_must_work(old) && result_must_work(new))
        return compare_work(old, new, kind);
    g_autoptr(outcome) was = run_without_litter(comparison->before, old->observed);
    g_autoptr(outcome) is = run_without_litter(comparison->after, new->observed);
    const struct compare_terms terms = { NULL, was_blocked(old, new, was), !is_steady(new) };
    enum direction direction = outcome_compare(was, is, terms);
    *kind = direction == DIRECTION_NONE ? CHANGE_DIFFERENT : (enum change_kind)direction;
    if (direction != DIRECTION_NONE)
        return result_is_guarantee(new) ? summarise_guarantee(old, new) : summarise(was, is);
    if (terms.unfinished)
        return NULL;
    comparison->found->only_litter++;
    g_autofree char *summary = summarise(old->observed, new->observed);
    return g_strconcat("only litter: ", summary, NULL);
}

/* NULL if nothing changed. */
static char *compare_cell(const struct comparison *comparison, const result *old, const result *new,
                          enum change_kind *kind)
{
    bool has_observation = new && (result_was_judged(new) || new->unfinished);
    char *summary =
        is_steady(old) && has_observation ? compare_observations(comparison, old, new, kind) : NULL;
    if (summary || (is_steady(old) && is_steady(new)))
        return summary;
    /* With no earlier outcome, the table is all there is to compare with. */
    if (!is_steady(old) && (!old || old->direction != DIRECTION_LOOSER) &&
        new &&new->direction == DIRECTION_LOOSER && result_status(new) == RUN_DIFFERS) {
        *kind = CHANGE_LOOSER;
        return g_strdup_printf("was %s, now %s", state_of(old),
                               result_is_guarantee(new) ? "lost" : "looser than its table");
    }
    *kind = is_steady(new) && (!old || is_unsupported(old)) ? CHANGE_ADDED : CHANGE_UNJUDGED;
    return g_strdup_printf("was %s, now %s", state_of(old), state_of(new));
}

static void clear_change(void *data)
{
    struct change *change = data;
    g_free(change->summary);
    g_ptr_array_unref(change->cells);
    g_array_unref(change->groups);
}

static int by_importance(const void *left_data, const void *right_data)
{
    const struct change *left = left_data;
    const struct change *right = right_data;
    if (left->kind != right->kind)
        return (int)left->kind - (int)right->kind;
    return (int)right->cells->len - (int)left->cells->len;
}

static void add_groups(changes *found, const struct comparison *comparison, const GPtrArray *all)
{
    bool are_all = !run_is_partial(comparison->before) || !run_is_partial(comparison->after);
    g_autoptr(cell_summary) cell_summary = cell_summary_new(all, are_all);
    for (size_t g = 0; g < comparison->groups->groups->len; g++) {
        GPtrArray *cells = comparison->groups->groups->pdata[g];
        struct change change = { CHANGE_UNJUDGED, g_strdup(comparison->groups->keys->pdata[g]),
                                 g_ptr_array_ref(cells),
                                 cell_summary_describe(cell_summary, cells) };
        for (size_t i = 0; i < cells->len; i++) {
            enum change_kind kind =
                GPOINTER_TO_UINT(g_hash_table_lookup(comparison->kinds, cells->pdata[i]));
            change.kind = MIN(change.kind, kind);
        }
        found->cells[change.kind] += cells->len;
        g_array_append_val(found->list, change);
    }
    g_array_sort(found->list, by_importance);
}

changes *changes_between(const run *before, const run *after)
{
    g_autoptr(GPtrArray) all = run_list(after);
    g_autoptr(GPtrArray) earlier = run_list(before);
    for (size_t i = 0; i < earlier->len; i++) {
        if (!run_find(after, ((const result *)earlier->pdata[i])->id))
            g_ptr_array_add(all, earlier->pdata[i]);
    }
    g_ptr_array_sort(all, result_compare_ids);

    changes *found = g_new0(changes, 1);
    found->list = g_array_new(FALSE, FALSE, sizeof(struct change));
    g_array_set_clear_func(found->list, clear_change);
    g_autoptr(grouping) groups = grouping_new();
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    const struct comparison comparison = { before, after, groups, kinds, found };
    for (size_t i = 0; i < all->len; i++) {
        result *each = all->pdata[i];
        const result *old = run_find(before, each->id);
        const result *new = run_find(after, each->id);
        if (is_unsupported(old) && is_unsupported(new) && new->declared) {
            found->unsupported++;
            continue;
        }
        enum change_kind kind = CHANGE_UNJUDGED;
        g_autofree char *summary = compare_cell(&comparison, old, new, &kind);
        if (summary) {
            grouping_add(groups, summary, each);
            g_hash_table_insert(kinds, each, GUINT_TO_POINTER(kind));
        } else {
            found->unchanged++;
        }
    }
    found->complete = run_is_complete(before) && run_is_complete(after);
    add_groups(found, &comparison, all);
    return found;
}

enum run_status changes_status(const changes *changes, enum changes_scope scope)
{
    const size_t *cells = changes->cells;
    size_t others = cells[CHANGE_STRICTER] + cells[CHANGE_DIFFERENT];
    const size_t ignored[] = { [CHANGES_ANY] = 0,
                               [CHANGES_BEYOND_LITTER] = changes->only_litter,
                               [CHANGES_LOOSER] = others + cells[CHANGE_ADDED] };
    if (cells[CHANGE_LOOSER] || others + cells[CHANGE_ADDED] > ignored[scope])
        return RUN_DIFFERS;
    bool compared = !cells[CHANGE_UNJUDGED] && changes->unchanged + others > 0 && changes->complete;
    return compared ? RUN_CONFORMS : RUN_UNJUDGED;
}

void changes_free(changes *changes)
{
    if (changes)
        g_array_unref(changes->list);
    g_free(changes);
}
