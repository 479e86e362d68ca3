#include "core/agent/tools/apply_patch.h"

#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/system.h"
#include "core/agent/item.h"
#include "core/io/job.h"
#include "core/patch/apply.h"

#define MISFIT "apply_patch verification failed: "

enum {
    ATTEMPT_TIMEOUT_MS = 10 * 60 * 1000
};

/* One patch on its way. */
typedef struct edit {
    const struct tool_call *call;
    const patch *patch;
    struct profile *profile;
    item *item;
    enum approver approver;
    int status;   /* of the latest attempt: an enum patch_status, unless it crashed */
    char *report; /* what it printed */
    double seconds;
} edit;

static void edit_clear(edit *edit)
{
    profile_free(edit->profile);
    item_free(edit->item);
    g_free(edit->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(edit, edit_clear)

static json_t *describe_changes(const patch *patch)
{
    static const char *const kinds[] = {
        [PATCH_ADD] = "add", [PATCH_DELETE] = "delete", [PATCH_UPDATE] = "update"
    };
    json_t *list = json_array();
    for (size_t i = 0; i < patch->changes->len; i++) {
        const struct patch_change *change = &g_array_index(patch->changes, struct patch_change, i);
        json_t *kind = json_pack("{ss}", "type", kinds[change->operation]);
        if (change->operation == PATCH_UPDATE)
            json_object_set_new(kind, "move_path",
                                change->move_path ? rpc_text(change->move_path) : json_null());
        json_array_append_new(list, json_pack("{so so so}", "path", rpc_text(change->path), "kind",
                                              kind, "diff", rpc_text(change->body->str)));
    }
    return list;
}

/* A sandbox needs the program's real path, and a command may have put another file there. */
static char *find_own_program(bool is_confined, GError **error)
{
    char *path = is_confined ? system_own_program() : system_own_image();
    if (path)
        return path;
    error_set(error, "the engine's program has been replaced since it started; start it again");
    return NULL;
}

/* The turn's profile, in which our own program can also start and has no use for a network. */
static struct profile *profile_for(const edit *edit, enum patch_placement placement,
                                   const char *program)
{
    struct profile *profile = profile_copy(edit->profile);
    profile->network = NETWORK_OFF;
    if (placement == PATCH_AS_APPROVED)
        profile_open_writes(profile);
    g_autoptr(permission_profile) system = profile_new(PROFILE_NO_ACCESS);
    profile_add(system, BASE_MINIMAL, NULL, ACCESS_READ, NULL);
    profile_add_path(system, program, ACCESS_READ);
    g_autoptr(GArray) needed = profile_rules(system);
    for (size_t i = 0; i < needed->len; i++)
        profile_grant(profile, g_array_index(needed, struct profile_rule, i).path, ACCESS_READ);
    return profile;
}

static job *start_attempt(const edit *edit, enum patch_placement placement, const char *option,
                          GError **error)
{
    const thread *thread = edit->call->turn->thread;
    bool is_confined = placement == PATCH_SANDBOXED || profile_has_deny_entries(edit->profile);
    g_autofree char *program = find_own_program(is_confined, error);
    if (!program)
        return NULL;
    g_autoptr(permission_profile) profile =
        is_confined ? profile_for(edit, placement, program) : NULL;
    g_autofree char *folder = g_strconcat("--cd=", edit->patch->cwd, NULL);
    g_autofree char *no_links = g_strconcat("--no-links-below=", thread->config->cwd, NULL);
    const char *argv[] = { program, "apply-patch", folder,
                           placement == PATCH_AS_APPROVED ? no_links : option, NULL };
    const struct job_request request = {
        .backend = thread->engine->backend,
        .profile = profile,
        .launch = { .argv = argv, .envp = (const char *const *)environ, .cwd = "/" },
        .input = edit->patch->text,
    };
    return job_start(thread->engine->loop, &request, error);
}

/* NULL once it has run, whatever came of it; otherwise the text for the model. */
static char *attempt(edit *edit, enum patch_placement placement, const char *option)
{
    struct turn *turn = edit->call->turn;
    gint64 started_at = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    g_autoptr(job) job = start_attempt(edit, placement, option, &error);
    edit->status = PATCH_FAILED;
    if (!job) {
        char *failure = g_strconcat("apply_patch failed: it could not be started, and nothing has "
                                    "changed: ",
                                    error->message, NULL);
        thread_warn(turn->thread, failure);
        return failure;
    }
    if (!job_wait(job, turn->task, deadline_in_ms(ATTEMPT_TIMEOUT_MS)))
        return g_strdup("apply_patch was interrupted, and may be partly applied");
    g_free(edit->report);
    edit->report = output_text(&job->output, OUTPUT_MAX_BYTES);
    edit->status = job->exit_code;
    edit->seconds = (double)(g_get_monotonic_time() - started_at) / G_USEC_PER_SEC;
    return edit->status == PATCH_DOES_NOT_FIT ? g_strconcat(MISFIT, g_strchomp(edit->report), NULL)
                                              : NULL;
}

/* Nobody is asked about a patch that cannot work. The files are read as a command would be. */
static char *check_fit(edit *edit, enum patch_placement placement)
{
    bool reads_files = false;
    for (size_t i = 0; i < edit->patch->changes->len; i++)
        reads_files |=
            g_array_index(edit->patch->changes, struct patch_change, i).operation != PATCH_ADD;
    if (placement == PATCH_AS_APPROVED) {
        if (sandbox_backend_is_none(edit->call->turn->thread->engine->backend))
            return NULL;
        placement = PATCH_SANDBOXED;
    }
    return reads_files ? attempt(edit, placement, "--check") : NULL;
}

/* NULL if it is approved; otherwise the text for the model. A reason marks it as a retry. */
static char *seek_approval(edit *edit, struct patch_decision decision, const char *reason)
{
    g_autoptr(GPtrArray) targets = patch_targets(edit->patch);
    g_auto(GStrv) keys = g_new0(char *, targets->len + 1);
    for (size_t i = 0; i < targets->len; i++)
        keys[i] = g_strconcat("patch:", targets->pdata[i], NULL);
    g_ptr_array_add(targets, NULL);

    const char *placement = decision.placement == PATCH_SANDBOXED     ? "sandbox"
                            : profile_has_deny_entries(edit->profile) ? "sandboxWithOpenWrites"
                                                                      : "unsandboxed";
    g_autoptr(GString) shown = g_string_new(reason);
    patch_describe_links(edit->patch, shown);
    g_autoptr(json_t) params =
        json_pack("{so sn ss sb}", "reason", shown->len ? rpc_text(shown->str) : json_null(),
                  "grantRoot", "placement", placement, "mayRetryUnsandboxed", decision.may_retry);
    g_autoptr(json_t) tool_input = json_pack("{so}", "command", rpc_text(edit->patch->text));
    g_autoptr(json_t) action =
        json_pack("{ss so so}", "type", "applyPatch", "cwd", rpc_text(edit->patch->cwd), "files",
                  json_from_strv((const char *const *)targets->pdata));
    g_autoptr(json_t) planned = json_pack(
        "{ss sO sO sO ss ss*}", "tool", "apply_patch", "cwd", json_object_get(action, "cwd"),
        "files", json_object_get(action, "files"), "patch", json_object_get(tool_input, "command"),
        "placement", placement, "reason", reason);
    const struct question question = {
        .kind = QUESTION_ORDINARY,
        .item_id = edit->call->id,
        .method = "item/fileChange/requestApproval",
        .params = params,
        .tool_name = TOOL_APPLY_PATCH.hook_name,
        .tool_input = tool_input,
        .action = action,
        .planned_action = planned,
        .cache_keys = reason ? NULL : (const char *const *)keys,
    };
    g_auto(answer) given = turn_ask(edit->call->turn, edit->call->turn->task, &question);
    edit->approver = given.approver;
    if (given.kind == ANSWER_APPROVED)
        return NULL;
    item_refuse(edit->item, &given);
    bool by_user = g_str_has_prefix(given.refusal, "rejected");
    return g_strconcat(by_user ? "patch " : "patch rejected: ", given.refusal, NULL);
}

/* The text for the model. The item has started, and is completed here. */
static char *carry_out(edit *edit, struct patch_decision decision, bool asks)
{
    char *refusal = asks ? seek_approval(edit, decision, NULL) : NULL;
    if (refusal)
        return refusal;
    char *failure = attempt(edit, decision.placement, NULL);
    if (edit->status == PATCH_DENIED && decision.may_retry) {
        const struct patch_decision retry = { .placement = PATCH_AS_APPROVED };
        bool is_covered = edit->approver == APPROVER_USER || edit->approver == APPROVER_HOOK;
        refusal = is_covered ? NULL : seek_approval(edit, retry, GATE_RETRY_REASON);
        if (refusal)
            return refusal;
        failure = attempt(edit, retry.placement, NULL);
    }
    item_complete(edit->item, edit->status == PATCH_DONE ? "completed" : "failed");
    return failure ? failure
                   : g_strdup_printf("Exit code: %d\nWall time: %.1f seconds\nOutput:\n%s",
                                     edit->status != PATCH_DONE, edit->seconds, edit->report);
}

static char *handle(const struct tool_call *call, const patch *patch)
{
    const thread *thread = call->turn->thread;
    g_auto(edit) edit = { .call = call, .patch = patch, .profile = turn_profile(call->turn) };
    struct patch_decision decision =
        patch_decide(patch, &thread->config->approval_policy, edit.profile,
                     !sandbox_backend_is_none(thread->engine->backend));
    if (decision.action == PATCH_REFUSE)
        return g_strdup(decision.refusal);
    bool asks = decision.action == PATCH_ASK || call->turn->approvals.strict_review;
    char *misfit = asks ? check_fit(&edit, decision.placement) : NULL;
    if (misfit)
        return misfit;
    edit.item =
        item_new(call->turn, "fileChange", call->id,
                 json_pack("{so ss}", "changes", describe_changes(patch), "status", "inProgress"));
    item_start(edit.item);
    return carry_out(&edit, decision, asks);
}

char *apply_patch_script(const struct tool_call *call, const char *script, const char *cwd)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(patch) patch = patch_from_script(script, cwd, &error);
    if (error)
        return g_strconcat(MISFIT, error->message, NULL);
    return patch ? handle(call, patch) : NULL;
}

static char *run(const struct tool_call *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(patch) patch = patch_parse(json_get_string(call->arguments, "input"),
                                         call->turn->thread->config->cwd, &error);
    return patch ? handle(call, patch) : g_strconcat(MISFIT, error->message, NULL);
}

const struct tool TOOL_APPLY_PATCH = {
    .name = "apply_patch",
    .description = "Edits files. The input is '*** Begin Patch', changes, and '*** End Patch'. A "
                   "change is '*** Add File: PATH' with lines that start with '+'; '*** Delete "
                   "File: PATH'; or '*** Update File: PATH', perhaps '*** Move to: PATH', and "
                   "hunks of '@@' with lines that start with ' ', '-' or '+'.",
    .hook_name = "apply_patch",
    .run = run,
};
