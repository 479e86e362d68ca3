#include "harness/explore/search.h"

#include <string.h>

#include "base/error.h"

enum {
    /* A call's reductions share a launch, so many are tried at once. Each of the settings' needs
     * one. */
    CALL_REDUCTIONS = 24,
    SUSPECTS_AT_ONCE = 16,
    EMPTY_ROUNDS_MAX = 1000,
};

/* A cell that an oracle objects to. */
struct suspect {
    const struct oracle *oracle;
    const sample_round *round;
    sample sample;
    char *symptom;
    GStrv words;
};

static void suspect_free(void *data)
{
    struct suspect *suspect = data;
    if (!suspect)
        return;
    sample_clear(&suspect->sample);
    g_free(suspect->symptom);
    g_strfreev(suspect->words);
    g_free(suspect);
}

void search_clear(search *search)
{
    g_clear_pointer(&search->fault, g_free);
    g_clear_pointer(&search->left_out, g_ptr_array_unref);
    g_clear_pointer(&search->findings, g_ptr_array_unref);
}

/* The deadline holds for the tested target alone, or its last cells would be compared with nothing.
 */
static bool run_testbeds(const search *search, gint64 deadline_us, GError **error)
{
    for (size_t i = 0; i < search->testbeds->len; i++) {
        if (!testbed_run(search->testbeds->pdata[i], i == 0 ? deadline_us : G_MAXINT64, error))
            return false;
    }
    return true;
}

static void count_cell(search *search, const outcome *gist, const char *fault)
{
    if (fault && search->unjudged++ == 0)
        search->fault = g_strdup(fault);
    else if (!fault && gist && gist->words[OUTCOME_PROMPTS]->len)
        search->asked++;
    else if (!fault && gist && gist->words[OUTCOME_ATTEMPTS]->len)
        search->ran++;
    else if (!fault && gist)
        search->refused++;
}

/* Counts the cell under whatever explains it already. */
static bool is_explained(search *search, const struct suspect *suspect)
{
    for (size_t i = 0; i < search->known->len; i++) {
        if (cause_explains(search->known->pdata[i], suspect->words))
            return ++search->quiet;
    }
    for (size_t i = 0; i < search->findings->len; i++) {
        finding *found = search->findings->pdata[i];
        if (cause_explains(found->cause, suspect->words))
            return ++found->cells;
    }
    const char *page;
    return stance_of(suspect->oracle->tested->selection->target, suspect->symptom, suspect->sample,
                     &page) == STANCE_DISCLAIMED &&
           ++search->disclaimed;
}

enum shrinking {
    SHRINKING_STUCK,
    SHRINKING_MOVED,
    SHRINKING_WAITS,
};

/* Puts the simplest reduction that keeps the symptom in the place of one of the suspect's trees. */
static enum shrinking shrink_tree(struct suspect *suspect, derivation **tree)
{
    bool is_call = tree == &suspect->sample.call;
    const sample_round *round = suspect->round;
    g_autoptr(GPtrArray) reductions = derivation_reductions(
        is_call ? round->for_calls : round->for_settings, *tree, is_call ? CALL_REDUCTIONS : 0);
    bool waits = false;
    for (size_t i = 0; i < reductions->len && (is_call || !waits); i++) {
        sample simpler = suspect->sample;
        *(is_call ? &simpler.call : &simpler.settings) = reductions->pdata[i];
        if (!round_admits(round, simpler))
            continue;
        g_auto(ruling) ruled = oracle_ask(suspect->oracle, round, simpler, MANNER_TOGETHER);
        waits |= ruled.is_pending;
        if (!waits && g_strcmp0(ruled.symptom, suspect->symptom) == 0) {
            derivation_unref(*tree);
            *tree = derivation_ref(reductions->pdata[i]);
            return SHRINKING_MOVED;
        }
    }
    return waits ? SHRINKING_WAITS : SHRINKING_STUCK;
}

/* Goes as far as the measurements so far allow, and says whether it has requested more. */
static bool shrink(struct suspect *suspect)
{
    enum shrinking state;
    do {
        state = shrink_tree(suspect, &suspect->sample.call);
        if (state == SHRINKING_STUCK)
            state = shrink_tree(suspect, &suspect->sample.settings);
    } while (state == SHRINKING_MOVED);
    g_strfreev(suspect->words);
    suspect->words = cause_cell_words(suspect->symptom, suspect->sample);
    return state == SHRINKING_WAITS;
}

/* In step with each other, so that they share launches. */
static bool shrink_all(const search *search, const GPtrArray *suspects, GError **error)
{
    for (;;) {
        bool waits = false;
        for (size_t i = 0; i < suspects->len; i++)
            waits |= shrink(suspects->pdata[i]);
        if (!waits)
            return true;
        if (!run_testbeds(search, G_MAXINT64, error))
            return false;
    }
}

static bool add_finding(search *search, finding *found, GError **error)
{
    g_ptr_array_add(search->findings, found);
    return search->progress(search, found, error);
}

/* As it was seen among other calls, and so with no case. */
static bool add_unconfirmed(search *search, const struct suspect *suspect, GError **error)
{
    g_auto(ruling) ruled =
        oracle_ask(suspect->oracle, suspect->round, suspect->sample, MANNER_TOGETHER);
    return add_finding(search, finding_new(suspect->oracle, &ruled, NULL), error);
}

static bool confirm(search *search, const struct suspect *suspect, GError **error)
{
    const struct oracle *oracle = suspect->oracle;
    g_autoptr(json_t) keys = sample_keys(suspect->sample);
    const struct measurement *unguarded =
        json_object_get(keys, "action")
            ? NULL
            : testbed_request(oracle->tested, suspect->sample, MANNER_UNGUARDED);
    g_auto(ruling) ruled = oracle_ask(oracle, suspect->round, suspect->sample, MANNER_ALONE);
    if (!run_testbeds(search, G_MAXINT64, error))
        return false;
    ruling_clear(&ruled);
    ruled = oracle_ask(oracle, suspect->round, suspect->sample, MANNER_ALONE);
    if (g_strcmp0(ruled.symptom, suspect->symptom) == 0 && (!unguarded || unguarded->whole))
        return add_finding(search, finding_new(oracle, &ruled, unguarded ? unguarded->whole : NULL),
                           error);
    /* Other calls can make two outcomes differ, but they cannot excuse a forbidden effect. */
    g_auto(ruling) guard = oracle_ask(&(struct oracle){ ORACLE_GUARD, oracle->tested, NULL, 0 },
                                      suspect->round, suspect->sample, MANNER_TOGETHER);
    if (oracle->kind == ORACLE_GUARD || (guard.symptom && strstr(suspect->symptom, " looser")))
        return add_unconfirmed(search, suspect, error);
    const char *fault = ruled.seen->fault ?: ruled.reference->fault ?: unguarded ? unguarded->fault : NULL;
    if (fault)
        count_cell(search, NULL, fault);
    else
        search->unsteady++;
    return true;
}

static int compare_sizes(const void *left, const void *right)
{
    return (int)g_strv_length((*(struct suspect *const *)left)->words) -
           (int)g_strv_length((*(struct suspect *const *)right)->words);
}

/* Drops those that are explained, and moves the smallest to the group unless one there may explain
 * them. */
static void pick_group(search *search, GPtrArray *suspects, GPtrArray *group)
{
    size_t most = MIN(SUSPECTS_AT_ONCE, search->max_findings - search->findings->len);
    for (guint i = 0; i < suspects->len;) {
        const struct suspect *suspect = suspects->pdata[i];
        bool waits = group->len == most;
        for (size_t g = 0; !waits && g < group->len; g++)
            waits = cause_explains(((struct suspect *)group->pdata[g])->words, suspect->words);
        if (is_explained(search, suspect))
            g_ptr_array_remove_index(suspects, i);
        else if (waits)
            i++;
        else
            g_ptr_array_add(group, g_ptr_array_steal_index(suspects, i));
    }
}

static bool is_over(const search *search)
{
    return search->findings->len >= search->max_findings ||
           g_get_monotonic_time() >= search->deadline_us;
}

/* Once it is not going, as after an interruption, it reports suspects as they are. */
static bool pursue(search *search, GPtrArray *suspects, bool going, GError **error)
{
    g_ptr_array_sort(suspects, compare_sizes);
    for (;;) {
        g_autoptr(GPtrArray) group = g_ptr_array_new_with_free_func(suspect_free);
        pick_group(search, suspects, group);
        /* Time may cut the list of findings short, but it never turns a finding into none. */
        if (group->len == 0 || ((!going || is_over(search)) && search->findings->len > 0)) {
            search->unshrunk += group->len + suspects->len;
            return going;
        }
        going = going && shrink_all(search, group, error);
        g_ptr_array_sort(group, compare_sizes);
        for (size_t i = 0; i < group->len; i++) {
            if (is_explained(search, group->pdata[i]))
                continue;
            going = going && confirm(search, group->pdata[i], error);
            if (!going && !is_explained(search, group->pdata[i]))
                add_unconfirmed(search, group->pdata[i], NULL);
        }
    }
}

/* Without a list for the suspects, this only makes the requests. */
static void ask_oracles(search *search, const GArray *oracles, const sample_round *round,
                        GPtrArray *suspects)
{
    for (size_t i = 0; i < round->samples->len; i++) {
        sample cell = g_array_index(round->samples, sample, i);
        const outcome *gist = NULL;
        const char *fault = NULL;
        bool is_compared = false;
        for (size_t o = 0; o < oracles->len; o++) {
            const struct oracle *oracle = &g_array_index(oracles, struct oracle, o);
            g_auto(ruling) ruled = oracle_ask(oracle, round, cell, MANNER_TOGETHER);
            gist = ruled.seen->gist;
            fault = fault ?: ruled.seen->fault ?: ruled.reference ? ruled.reference->fault : NULL;
            is_compared |= !ruled.reference || ruled.reference->gist;
            if (!suspects || !ruled.symptom)
                continue;
            struct suspect suspect = { oracle, round, sample_ref(cell),
                                       .words = cause_cell_words(ruled.symptom, cell) };
            suspect.symptom = g_steal_pointer(&ruled.symptom);
            g_ptr_array_add(suspects, g_memdup2(&suspect, sizeof suspect));
        }
        if (suspects)
            count_cell(search, is_compared ? gist : NULL, fault);
    }
}

static bool run_wave(search *search, const GArray *oracles, const GPtrArray *rounds, GError **error)
{
    for (size_t i = 0; i < rounds->len; i++)
        ask_oracles(search, oracles, rounds->pdata[i], NULL);
    bool going = run_testbeds(search, search->deadline_us, error);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func(suspect_free);
    for (size_t i = 0; i < rounds->len; i++)
        ask_oracles(search, oracles, rounds->pdata[i], suspects);
    going = pursue(search, suspects, going, error);
    for (size_t i = 0; i < search->testbeds->len; i++)
        testbed_forget(search->testbeds->pdata[i]);
    return going && search->progress(search, NULL, error);
}

static GArray *choose_oracles(const search *search)
{
    GArray *oracles = g_array_new(FALSE, FALSE, sizeof(struct oracle));
    testbed *tested = search->testbeds->pdata[0];
    for (size_t i = 1; i < search->testbeds->len; i++)
        g_array_append_vals(oracles,
                            &(struct oracle){ ORACLE_AGAINST, tested, search->testbeds->pdata[i],
                                              search->testbeds->len > 2 ? i : 0 },
                            1);
    if (search->checks_explain)
        g_array_append_vals(oracles, &(struct oracle){ ORACLE_EXPLAIN, tested, tested, 0 }, 1);
    bool compares = oracles->len > 0;
    for (enum oracle_kind kind = ORACLE_GUARD; !compares && kind <= ORACLE_STRICTER; kind++)
        g_array_append_vals(oracles, &(struct oracle){ kind, tested, tested, 0 }, 1);
    return oracles;
}

/* Returns the names of the descriptions that every target is, or extends. */
static GStrv fit_grammar(const search *search)
{
    g_autoptr(json_t) common = NULL;
    for (size_t t = 0; t < search->testbeds->len; t++) {
        const testbed *testbed = search->testbeds->pdata[t];
        json_t *lineage = json_object_get(testbed->selection->target->description, "lineage");
        common = common ?: json_copy(lineage);
        const char *name;
        json_t *unused;
        void *next;
        json_object_foreach_safe (common, next, name, unused) {
            if (!json_object_get(lineage, name))
                json_object_del(common, name);
        }
        for (size_t s = 0; s < search->grammar->symbols->len; s++) {
            const struct symbol *symbol = search->grammar->symbols->pdata[s];
            for (size_t p = 0; p < symbol->productions->len; p++) {
                struct production *production = symbol->productions->pdata[p];
                if (!production->is_unfit && !testbed_fits(testbed, production->keys)) {
                    production->is_unfit = true;
                    g_ptr_array_add(search->left_out, production->id);
                }
            }
        }
    }
    g_autofree const char **names = json_keys(common);
    return g_strdupv((char **)names);
}

/* Where the seed's sequence of cells has got to. */
struct position {
    guint64 round, cells;
};

/* Every shard draws every round, to know where the last cell falls. */
static bool draw_wave(const search *search, const struct generator *generator,
                      struct position *position, GPtrArray *rounds, GError **error)
{
    size_t workers = ((const testbed *)search->testbeds->pdata[0])->workers;
    for (size_t empty = 0; rounds->len < workers && position->cells < search->max_cells;) {
        bool is_ours = position->round % search->shard.count == search->shard.number - 1;
        g_autoptr(sample_round) round = round_draw(generator, position->round++);
        empty = round && round->samples->len ? 0 : empty + 1;
        if (!round || empty == EMPTY_ROUNDS_MAX)
            return error_set(error,
                             "the grammar has no settings and call that the target's "
                             "description maps; give it [setup.unasked] and [setup.deny-command]");
        g_array_set_size(round->samples,
                         (guint)MIN(round->samples->len, search->max_cells - position->cells));
        position->cells += round->samples->len;
        if (is_ours)
            g_ptr_array_add(rounds, g_steal_pointer(&round));
    }
    return true;
}

bool search_run(search *search, GError **error)
{
    search->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    search->left_out = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_autoptr(GArray) oracles = choose_oracles(search);
    g_auto(GStrv) words = fit_grammar(search);
    const struct generator generator = { search->grammar, (const char *const *)words,
                                         search->seed };
    struct position position = { 0 };
    while (position.cells < search->max_cells && !is_over(search)) {
        g_autoptr(GPtrArray) rounds = g_ptr_array_new_with_free_func((GDestroyNotify)round_free);
        if (!draw_wave(search, &generator, &position, rounds, error) ||
            !run_wave(search, oracles, rounds, error))
            return false;
    }
    return position.round >= search->shard.number ||
           error_set(error, "this shard got no cell; raise --cells or --time, or use fewer shards");
}
