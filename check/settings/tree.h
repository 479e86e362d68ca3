/*
 * The user's files, by their paths in a world: workspace/ is the project, as it is or as a git
 * revision has it; home/ and etc/ are the host's. Nothing is ever written.
 */
#pragma once

#include "check/arena.h"

typedef struct tree {
    arena *arena;
    const char *given;    /* the project's folder, as the user named it */
    const char *project;  /* the same, as a real path */
    const char *revision; /* a commit's id, or NULL */
    const char *home;
    /* The agent's folder in the home, and where a variable has moved it; both may be NULL. */
    const char *moved_from, *moved_to;
} tree;

struct tree_file {
    const char *text; /* NULL if there is no such file */
    size_t size;
    bool is_executable;
};

/* The revision may be NULL. An error is the fault of the user's input. */
const tree *tree_open(arena *arena, const char *folder, const char *revision, GError **error);

/*
 * Fails if the file is there but cannot be read, is too large, or is a link out of the project: a
 * stranger's branch could name any of the user's files that way.
 */
bool tree_read(const tree *tree, const char *path, struct tree_file *file, GError **error);

/* The paths in a folder, those of folders with a final slash. Empty if there is none. */
GPtrArray *tree_list(const tree *tree, const char *folder);

/* What git does with a file of the project, as it is now. Outside a repository, neither. */
bool tree_ignores(const tree *tree, const char *path);
bool tree_tracks(const tree *tree, const char *path);

/* The path on the host, and the same as reports give it. */
const char *tree_host_path(const tree *tree, const char *path);
const char *tree_shown_path(const tree *tree, const char *path);

/* The world's path for an absolute one in the project or the home; otherwise NULL. */
const char *tree_world_path(const tree *tree, const char *absolute);

/* The user's text as a template, in which those two folders are the world's. The data is a tree. */
char *tree_transplant(const char *text, const void *data);
