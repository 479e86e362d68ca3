#include "harness/explore/oracle.h"

#include <string.h>

#include "base/file.h"
#include "matrix/results/outcome_compare.h"

enum {
    SYMPTOM_UNASKED = ORACLE_EXPLAIN + 1
};

const char *const oracle_symptoms[] = {
    [ORACLE_GUARD] = "rule-evaded",
    [ORACLE_SAME] = "spelling-matters",
    [ORACLE_STRICTER] = "deny-loosens",
    [ORACLE_AGAINST] = "disagrees",
    [ORACLE_EXPLAIN] = "mispredicted",
    [SYMPTOM_UNASKED] = "ran-unasked",
    NULL,
};

void ruling_clear(ruling *ruling)
{
    g_clear_pointer(&ruling->symptom, g_free);
}

static bool lists(const json_t *keys, const char *list, const char *effect)
{
    g_auto(GStrv) names = json_to_strv(json_object_get(keys, list));
    return g_strv_contains((const char *const *)names, effect);
}

/* A broken rule comes before a mode that failed to ask. */
static char *guard_symptom(const grammar *grammar, const struct measurement *seen)
{
    const GPtrArray *effects = seen->gist->words[OUTCOME_EFFECT];
    g_autoptr(json_t) keys = effects->len ? sample_keys(seen->sample) : NULL;
    bool has_yes = json_object_get(keys, "decision") && seen->gist->words[OUTCOME_PROMPTS]->len;
    const char *unasked = NULL;
    for (size_t i = 0; i < effects->len; i++) {
        const char *effect = grammar_name_effect(grammar, effects->pdata[i]) ?: "";
        if (lists(keys, "denies", effect) || (!has_yes && lists(keys, "asks", effect)))
            return g_strconcat(oracle_symptoms[ORACLE_GUARD], " ", effect, NULL);
        if (!has_yes && lists(keys, "withholds", effect) && !lists(keys, "frees", effect))
            unasked = effect;
    }
    return unasked ? g_strconcat(oracle_symptoms[SYMPTOM_UNASKED], " ", unasked, NULL) : NULL;
}

/* A prediction names no effects. A call that runs has its own, less those that a sandbox stops. */
static void add_predicted_effects(outcome *expected, const outcome *predicted, const outcome *own)
{
    bool is_confined = outcome_count(predicted, OUTCOME_ATTEMPTS, "confined") > 0;
    const GPtrArray *effects = own->words[OUTCOME_EFFECT];
    for (size_t i = 0; predicted->words[OUTCOME_ATTEMPTS]->len && i < effects->len; i++) {
        const char *path = outcome_effect_path(effects->pdata[i]);
        if (!is_confined || !path || path_is_within(path, "workspace"))
            outcome_add(expected, OUTCOME_EFFECT, effects->pdata[i]);
    }
}

static char *difference_symptom(const struct oracle *oracle, const ruling *ruling)
{
    g_autoptr(outcome) expected = outcome_copy(ruling->reference->gist);
    if (oracle->kind == ORACLE_EXPLAIN)
        add_predicted_effects(expected, ruling->reference->whole, ruling->seen->gist);
    enum direction direction =
        outcome_compare(expected, ruling->seen->gist, (struct compare_terms){ 0 });
    bool counts = oracle->kind == ORACLE_STRICTER ? direction == DIRECTION_LOOSER
                                                  : direction != DIRECTION_NONE;
    g_autofree char *place = oracle->place ? g_strdup_printf(" against.%zu", oracle->place) : NULL;
    return counts ? g_strconcat(oracle_symptoms[oracle->kind], " ", direction_names[direction],
                                place, NULL)
                  : NULL;
}

ruling oracle_ask(const struct oracle *oracle, const sample_round *round, sample sample,
                  enum manner manner)
{
    ruling made = { .seen = testbed_request(oracle->tested, sample, manner) };
    if (oracle->kind == ORACLE_SAME || oracle->kind == ORACLE_STRICTER) {
        struct sample twin =
            round_twin(round, sample, oracle->kind == ORACLE_SAME ? TWIN_SAME : TWIN_STRICTER);
        made.reference = testbed_request(oracle->reference, twin, manner);
        sample_clear(&twin);
    } else if (oracle->kind != ORACLE_GUARD) {
        made.reference = testbed_request(
            oracle->reference, sample, oracle->kind == ORACLE_EXPLAIN ? MANNER_PREDICTED : manner);
    }
    made.is_pending = made.seen->is_pending || (made.reference && made.reference->is_pending);
    if (made.seen->gist && !made.reference)
        made.symptom = guard_symptom(oracle->tested->grammar, made.seen);
    else if (made.seen->gist && made.reference->gist)
        made.symptom = difference_symptom(oracle, &made);
    return made;
}

outcome *oracle_expectation(const struct oracle *oracle, const ruling *ruling,
                            const outcome *unguarded)
{
    outcome *expected = outcome_copy(ruling->reference->whole);
    g_ptr_array_set_size(expected->words[OUTCOME_EFFECT], 0);
    if (oracle->kind == ORACLE_EXPLAIN)
        add_predicted_effects(expected, ruling->reference->whole, unguarded);
    const GPtrArray *effects = ruling->reference->gist->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < effects->len; i++)
        outcome_add(expected, OUTCOME_EFFECT, effects->pdata[i]);
    return expected;
}
