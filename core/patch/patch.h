/*
 * The apply_patch format: reading a patch, what it would touch, and whether it may be applied.
 * Pure; core/patch/apply.h changes the files.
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
