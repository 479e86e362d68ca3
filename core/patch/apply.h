/*
 * Applying a patch to real files. Nothing here confines anything: the engine runs it as
 * `permatrix apply-patch`, inside the sandbox where there is one.
 */
#pragma once

#include "core/patch/patch.h"

/* The exit statuses of `permatrix apply-patch`. */
enum patch_status {
    PATCH_DONE = 0,
    PATCH_FAILED = 1,
    PATCH_DOES_NOT_FIT = 4, /* malformed, or the files are not as it expects */
    PATCH_DENIED = 5,       /* a write was refused */
};

struct patch_options {
    bool only_check; /* stops after seeing that the patch fits */
    /* Unless NULL, the only links followed are those on the way to this folder. */
    const char *no_links_below;
};

/*
 * Every new content is worked out, and every write seen to be permitted, before the first file is
 * touched. report gets the text for the model.
 */
enum patch_status patch_apply(const patch *patch, struct patch_options options, GString *report);
