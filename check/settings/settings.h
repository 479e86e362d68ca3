/*
 * One agent's settings as it would load them, and the guards in them. Where the files are and how
 * rules are spelled is data: the agent's profile, in cases/check/.
 */
#pragma once

#include "check/action.h"
#include "check/settings/document.h"
#include "check/settings/tree.h"

enum {
    SETTINGS_MAX_GUARDS = 5000
};

struct settings_file {
    const char *path;   /* in the world */
    const char *shown;  /* on the host */
    const char *layer;  /* "managed", "user", "project" or "local" */
    const char *kind;   /* which of the profile's readers apply */
    document *document; /* with every secret in its tree replaced */
    size_t number;
    const json_t *entry; /* of the profile */
};

enum guard_kind {
    GUARD_RULE,
    GUARD_HOOK,
    GUARD_SETTING, /* a mode or a switch */
};

struct guard {
    enum guard_kind kind;
    size_t number;
    const struct settings_file *file;
    const char *place; /* in its document; several rules may share one */
    unsigned line;
    const char *text;    /* as reports give it */
    const char *untried; /* why nothing can show what it does, or NULL */
    const json_t *entry; /* of the profile, by which it was read */

    /* A rule, or a setting that promises something. */
    enum reach limit;      /* how far it lets its example go; REACH_UNKNOWN for no promise */
    struct action example; /* what it matches as written */
    const char *pattern;   /* a glob over the subjects of that kind */
    const char *written;   /* the same in the agent's own terms, tidied */
    GPatternSpec *matcher;
    const char *unknown_tool; /* it names this one, which looks like a slip for another */
    bool is_whole_tool;       /* it is about a tool, and not about a file or a command */
    bool has_stray_spaces;
    bool is_misrooted; /* its path looks absolute, but starts at the project */

    bool loosens, tightens; /* of a setting whose effect no try shows */

    /* A hook. */
    const char *tools;   /* its matcher */
    const char *command; /* NULL unless it is a shell command */
    const char *command_place;
    GPtrArray *scripts;  /* the paths of the files that the command names */
    const char *source;  /* the command, the rest of its entry, and those files */
    const char *folder;  /* in which it runs, if it names one */
    bool is_conditional; /* beside its matcher, it has a condition of its own */
};

typedef struct settings {
    const json_t *profile;
    const json_t *ways; /* what holds for every agent: cases/check/ways.toml */
    const tree *tree;
    GPtrArray *files;   /* of struct settings_file */
    GPtrArray *guards;  /* of struct guard */
    GPtrArray *unladen; /* the shown paths of files that the agent heeds only if root owns them */
    json_t *support;    /* further files for the world, as a scenario has them */
    GPtrArray *exposed; /* host paths that hooks need */
} settings;

struct settings_choice {
    bool project_only;
    const char *managed; /* a file to take as the administrator's, or NULL */
};

/* The names of the agents that have a profile. */
GPtrArray *profile_names(arena *arena);

/* A built-in file of cases/check/, by its name less ".toml". NULL if there is none. */
const json_t *profile_load(arena *arena, const char *name);

/* An error is the fault of the user's input. A file that does not parse is none. */
settings *settings_load(const json_t *profile, const tree *shared, struct settings_choice choice,
                        GError **error);

/* NULL if there is none. */
const struct settings_file *settings_find(const settings *settings, const char *path);

/* Whether the agent would take a file at that path for settings. */
bool settings_may_be_at(const settings *settings, const char *path);

/* As document_select, for the hooks at every event. */
json_t *settings_all_hooks(const settings *settings, const json_t *root);

/* "deny", "ask", "allow", "hook" or "setting". */
const char *guard_kind_name(const struct guard *guard);

/* One of the regular expressions under [hooks] in the ways. */
static inline const char *hooks_pattern(const settings *settings, const char *key)
{
    return json_get_string(json_object_get(settings->ways, "hooks"), key);
}

static inline bool guard_restricts(const struct guard *guard)
{
    return guard->kind == GUARD_RULE && guard->limit <= REACH_ASKED;
}
