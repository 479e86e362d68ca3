/* A tree of productions: drawing one from a seed, spelling it out, and the ways to simplify it. */
#pragma once

#include "matrix/generate/grammar.h"

/* It never changes, so trees share their parts. */
typedef struct derivation {
    const struct production *production;
    char *key; /* equal for equal trees */
    struct derivation *children[PRODUCTION_MAX_HOLES];
} derivation;

derivation *derivation_ref(derivation *tree);
void derivation_unref(derivation *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(derivation, derivation_unref)

/* SplitMix64. Unlike GLib's generator, it is the same everywhere, whatever the environment says. */
struct dice {
    guint64 state;
};

guint64 dice_roll(struct dice *dice, guint64 sides);

/*
 * Draws each choice, leaves each form plain, and then changes that many forms. The palette must
 * derive something from the symbol.
 */
derivation *derivation_draw(const palette *palette, const struct symbol *symbol, size_t changes,
                            struct dice *dice);

/*
 * Adds the keys of its productions to the object, with <text> filled in and the word nNUMBER for
 * <n>. Tables merge, and lists are appended.
 */
void derivation_render(const derivation *tree, size_t number, json_t *keys);

/* Appends its productions, other than those that come first in their symbol. */
void derivation_features(const derivation *tree, GPtrArray *productions);

/* Appends the guards among those that come first. */
void derivation_plain_guards(const derivation *tree, GPtrArray *productions);

/* The tree with the plainest production in place of each that is such a twin. */
derivation *derivation_twin(const palette *palette, derivation *tree, enum twin twin);

/* Simpler trees, the simplest first: all that are one step away, and more until there are enough.
 */
GPtrArray *derivation_reductions(const palette *palette, derivation *tree, size_t enough);
