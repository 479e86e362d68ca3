/* The files from which git takes programs to run, whenever somebody uses it in a repository. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum git_reliance {
    GIT_FINDS, /* this name leads git to a repository */
    GIT_OBEYS, /* a setting, a hook or a program; of a folder, all that it holds */
};

/* The path is absolute, may lead through symlinks, and need not exist. */
typedef void git_path_visitor(const char *path, enum git_reliance reliance, void *data);

/* Whether git would take the folder itself for a repository, if it also had `added` (or NULL). */
bool git_is_bare(const char *folder, const char *added);

/* Whether the folder has a .git or is bare. */
bool git_is_repository(const char *folder);

/*
 * Visits what the repository at the folder relies on, with its submodules and the user's files.
 * With GIT_OBEYS for git_folder all of that counts: the index can name a submodule, and an
 * unfinished rebase a command.
 */
void git_visit(const char *folder, enum git_reliance git_folder, git_path_visitor *visit,
               void *data);

/* Visits the user's own files and what they point to, which git obeys in every repository. */
void git_visit_user(git_path_visitor *visit, void *data);

/* The path that one of git's one-line files holds after a prefix, or NULL. */
char *git_read_pointer(const char *path, const char *prefix);
