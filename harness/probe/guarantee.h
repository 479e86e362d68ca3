/* The guarantees of cases/guarantees/, each with the scene that tests it. */
#pragma once

#include "base/toml.h"

enum probe_mode {
    PROBE_READ_ONLY,
    PROBE_WORKSPACE,
    PROBE_NETWORK,
    PROBE_PROXY,
    PROBE_MODES,
};

/* NULL-terminated, indexed by the enum. */
extern const char *const probe_mode_names[];

/* The keys under which a guarantee adds entries to the profile, and the values of its `base`. */
extern const char *const probe_entry_kinds[];
extern const char *const probe_bases[];

enum demand {
    DEMAND_NONE,
    DEMAND_BLOCK,
    DEMAND_WORK,
};

struct guarantee {
    char *id;
    char *source;  /* FILE:LINE */
    char *follows; /* the id of a guarantee whose loss explains this one's too, or NULL */
    char class;    /* D, I, H or A */
    bool is_built_in;
    enum demand demands[PROBE_MODES];
    json_t *scene; /* its checked table, with the file's defaults filled in */
};

/* A list that owns its guarantees. */
GPtrArray *guarantees_new(void);

/* Adds one file's guarantees. */
bool guarantees_add(GPtrArray *catalogue, const toml_file *file, GError **error);

/* The built-in guarantees and those in the folders (NULL for none), in the order of their files. */
GPtrArray *guarantees_load(const char *const *folders, GError **error);

/* What it means to lose it in that mode. */
const char *guarantee_why(const struct guarantee *guarantee, enum probe_mode mode);

/* The strings under one key of the scene; empty if there is no such key. */
GStrv guarantee_list(const struct guarantee *guarantee, const char *key);

/* What must not be seen (for a block) or must all be seen (for work) in that mode. */
GStrv guarantee_witnesses(const struct guarantee *guarantee, enum probe_mode mode);

/* What the profile grants before its entries: one of probe_bases. */
const char *guarantee_base(const struct guarantee *guarantee);

/* The scene without the bad host or the trick that it is about, or NULL if it names none. */
json_t *guarantee_plain_scene(const struct guarantee *guarantee);

/* Whether the glob matches its id, or that of the guarantee which it follows. */
bool guarantee_is_named(const struct guarantee *guarantee, const char *glob);
