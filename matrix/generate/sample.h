/* A generated cell: settings, and one call that fits them. */
#pragma once

#include "matrix/generate/derivation.h"

typedef struct sample {
    derivation *settings, *call;
} sample;

sample sample_ref(sample original);
void sample_clear(sample *owned);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sample, sample_clear)

/* Equal for equal samples. */
char *sample_key(sample sample);

/* Draws for some targets. */
struct generator {
    const grammar *grammar;
    const char *const *words; /* the descriptions that the targets are, or extend */
    guint64 seed;
};

/* Many calls under one set of settings and its twins, so that few starts of a target serve them. */
typedef struct sample_round {
    const char *const *words; /* the generator's */
    palette *for_settings, *for_calls;
    GArray *samples; /* of sample, all different, and each after its twins */
} sample_round;

/* It depends on the generator and the number alone. NULL if the grammar has no settings that fit.
 */
sample_round *round_draw(const struct generator *generator, guint64 number);
void round_free(sample_round *round);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sample_round, round_free)

/* Whether the call still fits settings that have been changed. */
bool round_admits(const sample_round *round, sample sample);

/* A new reference to the sample's twin, which has the same two trees if it has none. */
sample round_twin(const sample_round *round, sample original, enum twin twin);

/* The keys of both trees, for a call that runs alone. */
json_t *sample_keys(sample sample);

/* As derivation_features, for both. The list is the caller's. */
GPtrArray *sample_features(sample sample);
