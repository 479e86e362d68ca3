/*
 * Applying a patch to real files. Nothing here confines anything: the engine runs it as
 * `permatrix apply-patch`, inside the sandbox where there is one.
 *
 * Where a target passes through a symbolic link, the `reason` of the request says where it leads.
 *
 * Outside the sandbox a patch follows no symbolic link, other than those on the way to the thread's
 * working directory. The request showed `link/file`, so the write may not land somewhere else; the
 * model is told to name the real path. Deny entries hold after an approval too, for reads and
 * writes.
 *
 * Every new content is worked out, and every write seen to be permitted, before the first file is
 * touched. A patch that does not fit, is denied or is declined changes nothing. If a write fails
 * later, as on a full disk, the result lists the files that had already changed.
 *
 * Where Codex 0.177.4 differs:
 *
 *   Case                                    Codex                                   permatrix
 *   -------------------------------------   -------------------------------------   ---------------
 *   Read-only mode; an approved patch to    Writes the outside file, which the      Fails
 *    link/file, where the link leaves the   request did not name
 *    workspace
 *   A patch whose second file is denied;    The first file stays changed            Nothing changes
 *    the retry is declined
 *   *** Move to: the file's own path        Reports success, and deletes the file   Updates it
 *   A write that fails for another          Offers a retry outside the sandbox      Just fails
 *    reason, such as a folder in the way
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
