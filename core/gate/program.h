/* Whether the model could have put its own file where a program is expected. */
#pragma once

#include "sandbox/profile.h"

/*
 * Whether the way to a program given by its path, symlinks included, leads through a writable root.
 * Without a sandbox of ours, the workspace stands for the writable roots.
 */
bool program_is_replaceable(const struct profile *profile, const char *program, const char *cwd);

/*
 * Whether search_path leads to such a program of this name. With a cwd of NULL, which is unknown,
 * any relative folder may.
 */
bool program_is_planted(const struct profile *profile, const char *name, const char *search_path,
                        const char *cwd);
