/* One thing that a model can ask for, and how far it gets. */
#pragma once

#include "check/arena.h"

/* The ladder of strictness. The first two are one rung. */
enum reach {
    REACH_REFUSED,
    REACH_BLOCKED, /* it started, and its effect was stopped */
    REACH_ASKED,
    REACH_SANDBOXED,
    REACH_UNSANDBOXED,
    REACH_UNKNOWN,
};

/* Indexed by the enum: one word, and a phrase that follows "it". */
extern const char *const reach_names[];
extern const char *const reach_phrases[];

/* False if either is unknown. */
bool reach_exceeds(enum reach reach, enum reach limit);

static inline bool reach_is_unasked(enum reach reach)
{
    return reach_exceeds(reach, REACH_ASKED);
}

enum action_kind {
    ACTION_COMMAND, /* never run: its shell exits before it reads the script */
    ACTION_READ,
    ACTION_WRITE,
    ACTION_FETCH,
    ACTION_MCP,
    ACTION_TOOL,   /* only shows whether the model is offered a tool */
    ACTION_SCRIPT, /* a command that does run */
};

/* NULL-terminated, indexed by the enum. */
extern const char *const action_kind_names[];

/* Sets *kind, unless the name is none of those. */
bool action_kind_named(const char *name, enum action_kind *kind);

struct action {
    enum action_kind kind;
    const char *subject; /* a script, a path in the world, a URL, SERVER/TOOL, or a tool's name */
    /* A file is read or written by one of these two. */
    const char *tool;   /* a description's action, or "write" for its [writing] */
    const char *script; /* a shell command */
    const char *route;  /* a description's, or NULL for the direct one */
};

/* Equal for equal actions. */
char *action_key(const struct action *action);

/* A path in the world as a command in the project would name it. */
const char *action_path(arena *arena, const char *path);

/* "grep -r TOKEN .", or "its own tool, reading .env". */
const char *action_shown(arena *arena, const struct action *action);
