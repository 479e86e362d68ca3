/*
 * The apply_patch format: reading a patch, what it would touch, and whether it may be applied.
 * Pure; core/patch/apply.h changes the files.
 *
 * A model edits files with the `apply_patch` tool, or with a script of exactly the form `[cd DIR
 * &&] apply_patch <<EOF ... EOF`. The engine treats both alike: no shell runs, nothing is expanded,
 * and command rules do not apply. A script with anything more is an ordinary command.
 *
 *     *** Begin Patch
 *     *** Add File: docs/new.md
 *     +Each line starts with a plus.
 *     *** Delete File: old.c
 *     *** Update File: main.c
 *     *** Move to: cli/main.c
 *     @@ int main(void)
 *      {
 *     -    return 1;
 *     +    return 0;
 *     *** End Patch
 *
 * - `@@ TEXT` moves on to that line first. Hunks apply in order, and `*** End of File` ties one to
 *   the file's end. A hunk that only adds lines appends them.
 * - Lines are sought exactly, then ignoring trailing blanks, then indentation, then typographic
 *   dashes, quotes and spaces.
 * - Lines that stay keep their bytes, and a BOM stays. Added lines end as the file's first line
 *   does.
 * - Adding or moving onto an existing file replaces it. A path may appear only once.
 * - Limits: 64 MB for a patch, 256 MB for a file to update.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "core/config/approval_policy.h"
#include "sandbox/profile.h"

enum {
    PATCH_MAX_BYTES = 64 * 1024 * 1024
};

enum patch_operation {
    PATCH_ADD,
    PATCH_DELETE,
    PATCH_UPDATE,
};

/* One "@@" section of an update. */
struct patch_chunk {
    const char *anchor; /* the text after "@@ ", or NULL */
    GPtrArray *lines;   /* each starts with ' ', '-' or '+' */
    bool at_end;        /* "*** End of File" */
};

struct patch_change {
    enum patch_operation operation;
    const char *name, *move_name; /* as the patch writes them; move_name may be NULL */
    char *path, *move_path;       /* the same, absolute and lexically normalised */
    GString *body;                /* an added file's content, or an update's own lines */
    GArray *chunks;               /* of struct patch_chunk */
};

typedef struct patch {
    char *text; /* the patch alone, for hooks and Guardian */
    char *cwd;
    GArray *changes; /* of struct patch_change */
    char *lines;     /* private */
} patch;

/* The error is worded for the model. */
patch *patch_parse(const char *text, const char *cwd, GError **error);

/*
 * Recognises a script of the form `[cd DIR &&] apply_patch <<EOF ... EOF`. NULL without an error
 * means that the script is something else, and is to be judged as a command.
 */
patch *patch_from_script(const char *script, const char *cwd, GError **error);

void patch_free(patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(patch, patch_free)

/* Every path that would be written or removed, borrowed: the keys of the approval cache. */
GPtrArray *patch_targets(const patch *patch);

enum patch_action {
    PATCH_REFUSE,
    PATCH_ASK,
    PATCH_APPLY,
};

/* Where an attempt runs. */
enum patch_placement {
    PATCH_SANDBOXED,
    PATCH_AS_APPROVED, /* may write the paths that the request named, and follows no link */
    PATCH_UNCONFINED,  /* the profile limits no write */
};

struct patch_decision {
    enum patch_action action;
    const char *refusal; /* what the model is told; static */
    enum patch_placement placement;
    bool may_retry; /* whether a denied attempt may be repeated as PATCH_AS_APPROVED */
};

struct patch_decision patch_decide(const patch *patch, const struct approval_policy *policy,
                                   const struct profile *profile, bool sandbox_available);

/* Adds a line for each target that passes through a link, other than on the way to the folder. */
void patch_describe_links(const patch *patch, GString *text);
