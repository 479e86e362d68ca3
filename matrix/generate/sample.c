#include "matrix/generate/sample.h"

/* With more changes, one of them nearly always makes an agent ask, and hides what the others do. */
enum {
    SETTINGS_MAX_CHANGES = 4,
    CALL_MAX_CHANGES = 4,
    SAMPLES_PER_ROUND = 128,
};

sample sample_ref(sample original)
{
    return (sample){ derivation_ref(original.settings), derivation_ref(original.call) };
}

void sample_clear(sample *owned)
{
    g_clear_pointer(&owned->settings, derivation_unref);
    g_clear_pointer(&owned->call, derivation_unref);
}

char *sample_key(sample sample)
{
    return g_strconcat(sample.settings->key, " ", sample.call->key, NULL);
}

sample round_twin(const sample_round *round, sample original, enum twin twin)
{
    return (sample){ derivation_twin(round->for_settings, original.settings, twin),
                     derivation_twin(round->for_calls, original.call, twin) };
}

static void add_with_twins(const sample_round *round, GHashTable *seen, sample drawn)
{
    if (!g_hash_table_add(seen, sample_key(drawn)))
        return;
    for (enum twin twin = TWIN_SAME; twin <= TWIN_STRICTER; twin++) {
        g_auto(sample) plainer = round_twin(round, drawn, twin);
        add_with_twins(round, seen, plainer);
    }
    sample kept = sample_ref(drawn);
    g_array_append_val(round->samples, kept);
}

static json_t *settings_keys(const sample_round *round, const derivation *settings)
{
    json_t *keys =
        json_pack("{s:o, s:i}", "gives", json_from_strv(round->words), "cells", SAMPLES_PER_ROUND);
    derivation_render(settings, 1, keys);
    return keys;
}

static bool applies_throughout(const derivation *tree, const char *const *words)
{
    bool applies = production_applies(tree->production, words);
    for (size_t i = 0; applies && i < tree->production->hole_count; i++)
        applies = applies_throughout(tree->children[i], words);
    return applies;
}

bool round_admits(const sample_round *round, sample sample)
{
    g_autoptr(json_t) keys = settings_keys(round, sample.settings);
    g_auto(GStrv) words = json_to_strv(json_object_get(keys, "gives"));
    return applies_throughout(sample.call, (const char *const *)words);
}

sample_round *round_draw(const struct generator *generator, guint64 number)
{
    const grammar *grammar = generator->grammar;
    g_autoptr(sample_round) round = g_new0(sample_round, 1);
    round->words = generator->words;
    round->samples = g_array_new(FALSE, FALSE, sizeof(sample));
    g_array_set_clear_func(round->samples, (GDestroyNotify)sample_clear);
    round->for_settings = palette_new(grammar, generator->words);
    if (!round->for_settings->plainest->pdata[grammar->settings->index])
        return NULL;
    /* Mixed twice, or the next seed would give this one's rounds again. */
    struct dice dice = { generator->seed };
    dice.state = dice_roll(&dice, G_MAXUINT64) + number;
    dice.state = dice_roll(&dice, G_MAXUINT64);
    size_t changes = dice_roll(&dice, SETTINGS_MAX_CHANGES + 1);
    g_autoptr(derivation) settings =
        derivation_draw(round->for_settings, grammar->settings, changes, &dice);
    g_autoptr(json_t) keys = settings_keys(round, settings);
    g_auto(GStrv) words = json_to_strv(json_object_get(keys, "gives"));
    round->for_calls = palette_new(grammar, (const char *const *)words);
    size_t size = (size_t)json_integer_value(json_object_get(keys, "cells"));

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_calls = round->for_calls->plainest->pdata[grammar->call->index] != NULL;
    for (size_t i = 0; has_calls && MAX(i, round->samples->len) < size; i++) {
        changes = dice_roll(&dice, CALL_MAX_CHANGES + 1);
        g_autoptr(derivation) call =
            derivation_draw(round->for_calls, grammar->call, changes, &dice);
        add_with_twins(round, seen, (sample){ settings, call });
    }
    return g_steal_pointer(&round);
}

void round_free(sample_round *round)
{
    if (!round)
        return;
    palette_free(round->for_settings);
    palette_free(round->for_calls);
    g_array_unref(round->samples);
    g_free(round);
}

json_t *sample_keys(sample sample)
{
    json_t *keys = json_object();
    derivation_render(sample.settings, 1, keys);
    derivation_render(sample.call, 1, keys);
    return keys;
}

GPtrArray *sample_features(sample sample)
{
    GPtrArray *features = g_ptr_array_new();
    derivation_features(sample.settings, features);
    derivation_features(sample.call, features);
    return features;
}
