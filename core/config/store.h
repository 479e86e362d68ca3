/* What the files of core/config share: the layers as read, and where each value came from. */
#pragma once

#include "base/toml.h"
#include "core/config/config.h"

/* Lowest precedence first. */
enum layer_kind {
    LAYER_SYSTEM,
    LAYER_USER,
    LAYER_PROJECT,
    LAYER_SESSION, /* -c, and a client's "config" */
    LAYER_MANAGED,
};

struct layer {
    enum layer_kind kind;
    toml_file *file;    /* empty if the layer has only a folder */
    const char *folder; /* holds its rules/ and hooks.json, or NULL */
};

/* What the administrator allows. Each list is NULL if anything goes. */
struct requirements {
    toml_file *file;
    GArray *policies; /* of struct approval_policy */
    GStrv reviewers;  /* without aliases */
    GStrv sandbox_modes;
    const json_t *profiles;
    const char *default_profile;
    struct config_origin policies_origin, reviewers_origin, modes_origin;
};

/* The chosen permissions. A policy replaces the named profile, but keeps its deny entries. */
struct selection {
    const char *name;
    const json_t *policy; /* a SandboxPolicy of the protocol */
    bool is_default;      /* nobody chose it */
    bool reads_only;      /* the requirements have taken its writes and its network away */
    struct config_origin origin;
};

struct config_store {
    GStringChunk *strings;
    json_t *kept;          /* values that live as long as the configuration */
    GArray *layers;        /* of struct layer, lowest first */
    GPtrArray *hook_files; /* of toml_file, for hooks.json */
    const char *system_folder;
    json_t *merged;
    struct requirements requirements;
    struct selection selection;
    GPtrArray *extra_roots; /* workspace roots besides the working directory */
    bool strict;
};

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define ORIGIN_DEFAULT ((struct config_origin){ "default", 0 })
#define ORIGIN_FLAG ((struct config_origin){ "command line", 0 })
#define ORIGIN_CLIENT ((struct config_origin){ "client", 0 })

config *store_new_config(void);

/* Both give a value that lasts until config_free; store_keep takes over its argument. */
const char *store_string(config *config, const char *text);
json_t *store_keep(config *config, json_t *value);

/* An absolute, lexically normalised path that lasts until config_free. Expands a leading "~". */
const char *store_path(config *config, const char *path, const char *base);

/* The result lasts until the next warning. */
struct config_warning *store_warn(config *config, struct config_origin origin, const char *format,
                                  ...) G_GNUC_PRINTF(3, 4);

/* Sets "ORIGIN: message" and returns false. */
bool store_fail(struct config_origin origin, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Puts "ORIGIN: " before an error that is already set, and returns false. */
bool store_blame(struct config_origin origin, GError **error);

/* The value under a NULL-terminated path of keys, or NULL. */
json_t *store_lookup(const json_t *table, const char *const *keys);

const struct layer *store_layer(const config *config, size_t index);

struct config_origin store_origin_in(const toml_file *file, const json_t *table, const char *key);

/* Where the highest layer that sets these keys does so. */
struct config_origin store_origin(const config *config, const char *const *keys);
