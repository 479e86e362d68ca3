/* Random scripts for the property tests. None names a path outside the working directory. */
#pragma once

#include <glib.h>

#define SAMPLE(random, choices) ((choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))])

/* The seed is fixed, unless PERMATRIX_SEED gives another. */
GRand *sample_random(void);

/* The NULL-terminated words as a command, each quoted in some mix of bash's ways. */
char *sample_spelling(GRand *random, const char *const *words);

/* A script that runs the command once, inside up to depth constructs and wrappers. */
char *sample_nesting(GRand *random, const char *command, int depth);

/* Bits of syntax in any order. */
char *sample_jumble(GRand *random);

/* Words and separators, with the white space and punctuation that splitting could misread. */
char *sample_nearly_plain(GRand *random);
