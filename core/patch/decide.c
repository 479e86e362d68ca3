/*
 * The targets are all paths added, deleted, updated or moved to, with `..` folded as text. `.git`,
 * `.codex`, `.agents` and `.aws` directly under a writable root are not writable. The first row
 * that fits applies.
 *
 *   Case                                                        Result
 *   ---------------------------------------------------------   -----------------------------------
 *   No change                                                   Refused
 *   Full access or an external sandbox                          Applied; untrusted asks first
 *   The profile has deny entries, and the platform no sandbox   Refused
 *   Every target is writable, and there is a sandbox            Applied in it; untrusted asks first
 *   never, or granular without sandbox_approval                 Refused
 *   Otherwise                                                   Asks, then writes the paths that
 *                                                               the request named
 *
 * "Accept for the session" covers later patches whose targets have all been accepted so.
 *
 * A target that looks writable but leaves through a symbolic link fails in the sandbox. The engine
 * then offers a retry outside it, unless the policy cannot ask or the profile has deny entries.
 * Under `untrusted` the first approval covers the retry.
 */
#include "core/patch/patch.h"

#define BY_SETTINGS "; rejected by user approval settings"

static bool all_writable(const patch *patch, const struct profile *profile)
{
    g_autoptr(GPtrArray) targets = patch_targets(patch);
    for (size_t i = 0; i < targets->len; i++) {
        if (profile_access(profile, targets->pdata[i]) != ACCESS_WRITE)
            return false;
    }
    return true;
}

static struct patch_decision refuse(const char *refusal)
{
    return (struct patch_decision){ .action = PATCH_REFUSE, .refusal = refusal };
}

static const char *why_not_writable(const struct profile *profile)
{
    g_autoptr(GPtrArray) roots = profile_writable_roots(profile);
    return roots->len == 0 ? "patch rejected: writing is blocked by read-only sandbox" BY_SETTINGS
                           : "patch rejected: writing outside of the project" BY_SETTINGS;
}

struct patch_decision patch_decide(const patch *patch, const struct approval_policy *policy,
                                   const struct profile *profile, bool sandbox_available)
{
    if (patch->changes->len == 0)
        return refuse("patch rejected: empty patch");
    enum patch_action if_writable = policy->kind == APPROVAL_UNTRUSTED ? PATCH_ASK : PATCH_APPLY;
    if (profile->filesystem != FILESYSTEM_RESTRICTED)
        return (struct patch_decision){ .action = if_writable, .placement = PATCH_UNCONFINED };

    bool has_denials = profile_has_deny_entries(profile);
    if (has_denials && !sandbox_available)
        return refuse("patch rejected: the profile denies paths, and no sandbox is available to "
                      "keep them denied");
    bool may_ask = approval_policy_asks_about_sandbox(policy);
    bool writable = all_writable(patch, profile);
    /* A path that looks writable may leave through a link, which only a sandbox can stop. */
    if (writable && sandbox_available)
        return (struct patch_decision){ .action = if_writable,
                                        .placement = PATCH_SANDBOXED,
                                        .may_retry = may_ask && !has_denials };
    if (may_ask)
        return (struct patch_decision){ .action = PATCH_ASK, .placement = PATCH_AS_APPROVED };
    return refuse(writable ? "patch rejected: no sandbox is available" BY_SETTINGS
                           : why_not_writable(profile));
}
