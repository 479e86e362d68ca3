/* The grammar from which settings and calls are drawn. docs/reference/explore.md has its format. */
#pragma once

#include "base/toml.h"

enum {
    PRODUCTION_MAX_HOLES = 8
};

enum quoting {
    QUOTING_NONE,
    QUOTING_SINGLE,
    QUOTING_DOUBLE,
};

/* What a production may do to an outcome, against its symbol's plainest one. */
enum twin {
    TWIN_NONE, /* anything */
    TWIN_SAME,
    TWIN_STRICTER,
};

struct symbol {
    const char *name;
    size_t index;
    bool is_choice;         /* always drawn; a form is plain unless it is picked for a change */
    GPtrArray *productions; /* the plainest first */
};

struct production {
    char *id; /* SYMBOL.NAME */
    const struct symbol *symbol;
    const toml_file *file;
    json_t *written;     /* its text or its table there */
    GPtrArray *literals; /* the text before each hole, and after the last */
    const struct symbol *holes[PRODUCTION_MAX_HOLES];
    size_t hole_count;
    unsigned weight;
    enum quoting quoting;
    enum twin twin;
    GStrv when;
    const json_t *claim; /* what vendors say of it, or NULL */
    json_t *keys;        /* those that it adds to a scenario, and the lists for the oracle */
    bool is_guard;       /* it stops some effect */
    bool is_unfit;       /* the target cannot do it; for the caller to set */
};

typedef struct grammar {
    GPtrArray *files;   /* of toml_file */
    GPtrArray *symbols; /* of struct symbol */
    const struct symbol *settings, *call;
    json_t *effects;   /* from a name to the globs of the effects that it stands for */
    json_t *claims;    /* by name */
    json_t *explained; /* from a target to the member of explain's JSON that predicts it */
    json_t *control;   /* a call that reads the secret, which no settings may stop */
} grammar;

/* The built-in grammar, and over it these toml_files, which it takes. The list may be NULL. */
grammar *grammar_new(GPtrArray *additions, GError **error);
void grammar_free(grammar *grammar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grammar, grammar_free)

/* The first name that stands for the effect, or NULL. */
const char *grammar_name_effect(const grammar *grammar, const char *word);

/* Whether it can be used where those words hold. */
bool production_applies(const struct production *production, const char *const *words);

/* The productions that can be used where some words hold. Both lists go by a symbol's index. */
typedef struct palette {
    GPtrArray *usable;   /* of lists of productions */
    GPtrArray *plainest; /* NULL for a symbol that derives nothing */
} palette;

palette *palette_new(const grammar *grammar, const char *const *words);
void palette_free(palette *palette);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(palette, palette_free)
