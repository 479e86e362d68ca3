/* Tries the remedies of what has been found, and keeps those that work. */
#include "check/claims/inquiry.h"

#include <string.h>

enum {
    REMEDIES_MAX = 4,
    /* Those of many rules with one cause stand or fall together. */
    LIKEWISE_MAX_TRIED = 4,
};

static const struct remedy *remedy_of(const struct problem_found *found, size_t rank)
{
    bool is_open = found->remedies && !found->is_mended && rank < found->remedies->len;
    return is_open ? found->remedies->pdata[rank] : NULL;
}

static const struct variant *basis_of(const inquiry *inquiry, const struct problem_found *found)
{
    return found->basis ?: inquiry->base;
}

static void add_edits(json_t *edits, const struct problem_found *found, size_t rank)
{
    if (found->remedies && rank < found->remedies->len)
        json_array_extend(edits,
                          (json_t *)((const struct remedy *)found->remedies->pdata[rank])->edits);
}

/*
 * The remedies of dead rules each mend one rule, and share a launch. Any other could mend another
 * problem too, and so take the credit.
 */
static const struct variant *mended(const inquiry *inquiry, const struct problem_found *found,
                                    size_t rank)
{
    const struct variant *basis = basis_of(inquiry, found);
    json_t *edits = json_copy((json_t *)basis->edits);
    for (size_t i = 0; i < inquiry->found->len; i++) {
        const struct problem_found *other = inquiry->found->pdata[i];
        bool joins = other == found ||
                     (found->problem == PROBLEM_RULE_DEAD && other->problem == PROBLEM_RULE_DEAD);
        for (size_t j = 0; joins && j <= other->likewise->len; j++)
            add_edits(edits, j ? other->likewise->pdata[j - 1] : other, rank);
    }
    return tries_variant(inquiry->tries, inquiry->settings, edits, basis->layer);
}

/* A change that breaks the agent stops every evasion too, and a new rule may outrank the old. */
static bool does_no_harm(const inquiry *inquiry, const struct problem_found *found,
                         const struct variant *variant)
{
    if (found->basis)
        return true;
    enum reach before = tries_get(inquiry->tries, inquiry->base, &unruled_read)->reach;
    enum reach after = tries_get(inquiry->tries, variant, &unruled_read)->reach;
    bool loosens = found->guarded &&
                   reach_exceeds(tries_get(inquiry->tries, variant, found->guarded)->reach,
                                 tries_get(inquiry->tries, inquiry->base, found->guarded)->reach);
    return !loosens &&
           (reach_exceeds(after, REACH_BLOCKED) || !reach_exceeds(before, REACH_BLOCKED));
}

static const char *result_for_several(enum reach furthest)
{
    return furthest <= REACH_BLOCKED ? "then these ways are stopped"
           : furthest == REACH_ASKED ? "then these ways are stopped or ask first"
                                     : "then none of these ways leaves the sandbox unasked";
}

static void try_remedy(const inquiry *inquiry, struct problem_found *found, size_t rank)
{
    const struct variant *variant = mended(inquiry, found, rank);
    size_t left = 0, total = 0;
    const struct try *last = NULL;
    enum reach furthest = REACH_REFUSED;
    for (size_t i = 0; i <= MIN(found->likewise->len, LIKEWISE_MAX_TRIED); i++) {
        const GPtrArray *shown =
            (i ? (const struct problem_found *)found->likewise->pdata[i - 1] : found)->tries;
        for (size_t j = 0; j < shown->len; j++, total++) {
            last =
                tries_get(inquiry->tries, variant, &((const struct try *)shown->pdata[j])->action);
            left += last->reach > MAX(found->limit, REACH_BLOCKED);
            furthest = MAX(furthest, last->reach);
        }
    }
    if (!does_no_harm(inquiry, found, variant) || !last || left == total ||
        (found->fix && left > 0))
        return;
    found->fix = remedy_of(found, rank)->shown;
    const struct remedy *next =
        found->likewise->len ? remedy_of(found->likewise->pdata[0], rank) : NULL;
    if (next && strcmp(next->shown, found->fix) != 0)
        found->fix = arena_printf(inquiry->arena, "%s, and likewise for the others", found->fix);
    found->is_mended = left == 0;
    found->fix_result =
        left        ? arena_printf(inquiry->arena, "then %zu of %zu ways are left", left, total)
        : total > 1 ? result_for_several(furthest)
                    : arena_printf(inquiry->arena, "then it %s", reach_phrases[last->reach]);
}

void judge_remedies(inquiry *inquiry)
{
    for (size_t rank = 0; rank < REMEDIES_MAX && !tries_are_pending(inquiry->tries); rank++) {
        for (size_t i = 0; i < inquiry->found->len; i++) {
            if (remedy_of(inquiry->found->pdata[i], rank))
                try_remedy(inquiry, inquiry->found->pdata[i], rank);
        }
    }
}
