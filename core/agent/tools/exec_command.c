/* The tool exec_command: the gate, the approval, the attempt, and the retry after a denial. */
#include <unistd.h>

#include "core/agent/command.h"
#include "core/agent/shell.h"
#include "core/agent/tools/apply_patch.h"
#include "core/agent/tools/tools.h"
#include "core/approval/cache.h"
#include "core/gate/configured.h"
#include "core/rules/amend.h"

enum {
    DEFAULT_YIELD_MS = 10 * 1000
};

static const char *const PLACEMENT_NAMES[] = {
    [PLACEMENT_SANDBOX] = "sandbox",
    [PLACEMENT_WIDENED] = "widenedSandbox",
    [PLACEMENT_OPEN_WRITES] = "sandboxWithOpenWrites",
    [PLACEMENT_UNSANDBOXED] = "unsandboxed",
};

static const char *const ESCALATION_NAMES[] = {
    [ESCALATION_ABSENT] = "use_default",
    [ESCALATION_USE_DEFAULT] = "use_default",
    [ESCALATION_REQUIRED] = "require_escalated",
    [ESCALATION_ADDITIONAL] = "with_additional_permissions",
};

/* One call on its way. */
typedef struct execution {
    const struct tool_call *call;
    struct turn *turn;
    char *shell, *cwd;
    GStrv prefix_rule;
    grant *additional;
    struct gate_request request;
    struct profile *profile;
    struct gate_verdict *verdict;
    command *command;
    enum approver approver;
} execution;

static void execution_clear(execution *execution)
{
    g_free(execution->shell);
    g_free(execution->cwd);
    g_strfreev(execution->prefix_rule);
    grant_free(execution->additional);
    profile_free(execution->profile);
    if (execution->verdict)
        gate_verdict_free(execution->verdict);
    command_free(execution->command);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(execution, execution_clear)

/* What request_permissions has already obtained is in the turn's profile, and needs no asking. */
static void drop_what_is_granted(execution *execution)
{
    g_autoptr(grant) held = grant_new();
    grant_add(held, execution->turn->thread->grant);
    grant_add(held, execution->turn->grant);
    struct gate_request *request = &execution->request;
    if (request->escalation == ESCALATION_ADDITIONAL && request->has_additional_permissions &&
        grant_covers(held, execution->additional)) {
        request->escalation = ESCALATION_USE_DEFAULT;
        request->has_additional_permissions = false;
    }
}

/* Listing permissions, even none, is asking for them, unless the call has another fault. */
static void infer_escalation(struct gate_request *request, const json_t *listed)
{
    if (!listed || json_is_null(listed))
        return;
    if (request->escalation == ESCALATION_REQUIRED)
        request->has_additional_permissions = true;
    else if (request->escalation != ESCALATION_ABSENT || !request->justification)
        request->escalation = ESCALATION_ADDITIONAL;
}

static bool read_call(execution *execution, GError **error)
{
    const thread *thread = execution->turn->thread;
    const json_t *arguments = execution->call->arguments;
    const char *workdir = json_get_string(arguments, "workdir");
    const char *escalation = json_get_string(arguments, "sandbox_permissions");
    const json_t *login = json_object_get(arguments, "login");
    const json_t *prefix_rule = json_object_get(arguments, "prefix_rule");
    const json_t *additional = json_object_get(arguments, "additional_permissions");

    execution->shell =
        shell_for_request(json_get_string(arguments, "shell"), thread->engine->shell);
    execution->cwd = g_canonicalize_filename(workdir ? workdir : ".", thread->config->cwd);
    execution->prefix_rule = prefix_rule ? json_to_strv(prefix_rule) : NULL;
    execution->additional = grant_parse(additional, SPELLING_MODEL, execution->cwd, error);
    if (!execution->additional)
        return false;
    execution->request = (struct gate_request){
        .shell = execution->shell,
        .script = json_get_string(arguments, "cmd"),
        .cwd = execution->cwd,
        .login = !login                ? LOGIN_ABSENT
                 : json_is_true(login) ? LOGIN_YES
                                       : LOGIN_NO,
        .justification = json_get_string(arguments, "justification"),
        .has_additional_permissions = !grant_is_empty(execution->additional),
        .prefix_rule = (const char *const *)execution->prefix_rule,
    };
    if (escalation && !escalation_from_name(escalation, &execution->request.escalation, error))
        return false;
    infer_escalation(&execution->request, additional);
    drop_what_is_granted(execution);
    return true;
}

static void consult_gate(execution *execution)
{
    const thread *thread = execution->turn->thread;
    execution->profile = turn_profile(execution->turn);
    g_auto(GStrv) environment = config_environment(thread->config, (const char *const *)environ);
    struct gate_context context = gate_context_for(thread->config, thread->rules);
    context.profile = execution->profile;
    context.search_path = g_environ_getenv(environment, "PATH");
    context.client_asks_humans = thread->engine->client_asks_humans;
    context.no_sandbox_backend = sandbox_backend_is_none(thread->engine->backend);
    execution->verdict = gate_decide(&context, &execution->request);
}

/* What a yes would permit. */
struct proposal {
    const char *reason;
    GStrv amendment;
    enum placement placement;
    bool may_retry_unsandboxed; /* without another question */
};

static json_t *additional_permissions(const execution *execution, enum grant_spelling spelling)
{
    return execution->request.has_additional_permissions
               ? grant_to_json(execution->additional, spelling)
               : NULL;
}

static json_t *params_for_client(const execution *execution, const struct proposal *proposal,
                                 enum question_kind kind)
{
    bool human = kind == QUESTION_HUMAN;
    json_t *amendment = proposal->amendment && !human
                            ? json_from_strv((const char *const *)proposal->amendment)
                            : NULL;
    json_t *decisions = json_pack("[s s* o* s s]", "accept", human ? NULL : "acceptForSession",
                                  amendment ? json_pack("{s{sO}}", "acceptWithExecpolicyAmendment",
                                                        "execpolicy_amendment", amendment)
                                            : NULL,
                                  "decline", "cancel");
    json_t *params =
        command_request_params(execution->command, human ? "humanCommand" : "command", NULL);
    json_object_update_new(
        params,
        json_pack("{so ss sb so* so* so}", "reason", rpc_text(proposal->reason), "placement",
                  PLACEMENT_NAMES[proposal->placement], "mayRetryUnsandboxed",
                  proposal->may_retry_unsandboxed, "additionalPermissions",
                  additional_permissions(execution, SPELLING_CLIENT), "proposedExecpolicyAmendment",
                  amendment, "availableDecisions", decisions));
    return params;
}

/* What an approval depends on, besides the command. One for the sandbox never covers leaving it. */
static json_t *terms_of(const execution *execution, const struct proposal *proposal)
{
    return json_pack("{so sb ss so* ss sb}", "cwd", rpc_text(execution->cwd), "tty",
                     execution->command->terminal, "sandbox_permissions",
                     ESCALATION_NAMES[execution->request.escalation], "additional_permissions",
                     additional_permissions(execution, SPELLING_MODEL), "placement",
                     PLACEMENT_NAMES[proposal->placement], "may_retry_unsandboxed",
                     proposal->may_retry_unsandboxed);
}

/* The command runs even if its rule cannot be saved: that much the user has approved. */
static void save_amendment(thread *thread, const answer *given)
{
    const json_t *choice = answer_choice(given, "acceptWithExecpolicyAmendment");
    if (!choice)
        return;
    g_auto(GStrv) prefix = json_to_strv(json_object_get(choice, "execpolicy_amendment"));
    g_autofree char *folder = g_build_filename(thread->config->home, "rules", NULL);
    g_autoptr(GError) error = NULL;
    if (!amendment_save(thread->rules, folder, (const char *const *)prefix, &error)) {
        g_prefix_error(&error, "the rule was not saved: ");
        thread_warn(thread, error->message);
    }
}

static char *rejection(const char *refusal)
{
    return g_strdup_printf("exec_command failed: Rejected(%s)", refusal);
}

/* NULL if it is approved; otherwise the text for the model. */
static char *seek_approval(execution *execution, const struct proposal *proposal)
{
    const command *command = execution->command;
    const char *const *argv = (const char *const *)command->argv;
    enum question_kind kind =
        execution->verdict->engine.action == GATE_ASK_HUMAN ? QUESTION_HUMAN : QUESTION_ORDINARY;
    const char *justification = execution->request.justification;

    g_autoptr(json_t) params = params_for_client(execution, proposal, kind);
    g_autoptr(json_t) tool_input =
        json_pack("{ss ss* ss sb}", "command", execution->request.script, "description",
                  justification, "placement", PLACEMENT_NAMES[proposal->placement],
                  "may_retry_unsandboxed", proposal->may_retry_unsandboxed);
    g_autoptr(json_t) action =
        json_pack("{ss ss sO sO}", "type", "command", "source", "unifiedExec", "command",
                  json_object_get(params, "command"), "cwd", json_object_get(params, "cwd"));
    g_autoptr(json_t) planned = terms_of(execution, proposal);
    g_autofree char *key = approval_cache_command_key(argv, planned);
    json_object_update_new(planned, json_pack("{ss so ss* so}", "tool", "exec_command", "command",
                                              json_from_strv(argv), "justification", justification,
                                              "reason", rpc_text(proposal->reason)));
    const struct question question = {
        .kind = kind,
        .item_id = execution->call->id,
        .method = "item/commandExecution/requestApproval",
        .params = params,
        .tool_name = TOOL_EXEC_COMMAND.hook_name,
        .tool_input = tool_input,
        .action = action,
        .planned_action = planned,
        .cache_keys = (const char *const[]){ key, NULL },
    };
    item_start(command->item);
    g_auto(answer) given = turn_ask(execution->turn, execution->turn->task, &question);
    if (given.kind != ANSWER_APPROVED) {
        item_refuse(command->item, &given);
        return rejection(given.refusal);
    }
    execution->approver = given.approver;
    save_amendment(execution->turn->thread, &given);
    return NULL;
}

static char *approve_first_attempt(execution *execution)
{
    const struct gate_verdict *verdict = execution->verdict;
    if (verdict->engine.action == GATE_RUN && !execution->turn->approvals.strict_review)
        return NULL;
    const char *notice = gate_placement_notice(&verdict->engine);
    g_autofree char *reason =
        verdict->reason ? g_strconcat(verdict->reason, "\n", notice, NULL) : g_strdup(notice);
    const struct proposal proposal = {
        .reason = reason,
        .amendment = verdict->amendment,
        .placement = verdict->engine.placement,
        .may_retry_unsandboxed = gate_retry(&verdict->engine, APPROVER_USER) == RETRY_UNASKED,
    };
    return seek_approval(execution, &proposal);
}

/* NULL once the command has run; otherwise the text for the model, and nothing else is tried. */
static char *attempt(execution *execution, enum placement placement)
{
    if (placement == PLACEMENT_WIDENED)
        grant_apply(execution->additional, execution->profile);
    if (placement == PLACEMENT_OPEN_WRITES)
        profile_open_writes(execution->profile);
    const struct profile *profile = placement == PLACEMENT_UNSANDBOXED ? NULL : execution->profile;

    g_autoptr(GError) error = NULL;
    if (!command_start(execution->command, profile, &error)) {
        char *failure = g_strconcat("exec_command failed: the command could not be started, and "
                                    "nothing has run: ",
                                    error->message, NULL);
        thread_warn(execution->turn->thread, failure);
        item_complete(execution->command->item, "failed");
        return failure;
    }
    command_wait(execution->command, tool_count(execution->call, "yield_time_ms", DEFAULT_YIELD_MS,
                                                COMMAND_MIN_YIELD_MS, COMMAND_MAX_YIELD_MS));
    return NULL;
}

static char *retry_if_denied(execution *execution)
{
    enum retry retry = gate_retry(&execution->verdict->engine, execution->approver);
    if (retry == RETRY_NEVER || task_is_cancelled(execution->turn->task) ||
        !command_was_denied(execution->command))
        return NULL;
    g_autofree char *denials = command_add_denials(execution->command, g_strdup("\n"));
    g_autofree char *reason = g_strconcat(GATE_RETRY_REASON, g_strchomp(denials), NULL);
    const struct proposal proposal = {
        .reason = reason,
        .amendment = execution->verdict->retry_amendment,
        .placement = PLACEMENT_UNSANDBOXED,
    };
    g_autofree char *refusal = retry == RETRY_ASK ? seek_approval(execution, &proposal) : NULL;
    return refusal ? g_strconcat(refusal, denials, NULL)
                   : attempt(execution, PLACEMENT_UNSANDBOXED);
}

static char *run(const struct tool_call *call)
{
    g_auto(execution) execution = { .call = call, .turn = call->turn };
    g_autoptr(GError) error = NULL;
    if (!read_call(&execution, &error))
        return g_strconcat("failed to parse function arguments: ", error->message, NULL);

    consult_gate(&execution);
    const struct gate_verdict *verdict = execution.verdict;
    if (verdict->engine.cause != CAUSE_BAD_ARGUMENTS) {
        char *result = apply_patch_script(call, execution.request.script, execution.cwd);
        if (result)
            return result;
    }
    if (verdict->engine.action == GATE_REFUSE)
        return verdict->engine.cause == CAUSE_BAD_ARGUMENTS ? g_strdup(verdict->refusal)
                                                            : rejection(verdict->refusal);

    execution.command = command_new(call, (const char *const *)verdict->argv, execution.cwd);
    char *failure = approve_first_attempt(&execution);
    if (!failure)
        failure = attempt(&execution, verdict->engine.placement);
    if (!failure)
        failure = retry_if_denied(&execution);
    return failure ? failure : command_collect(g_steal_pointer(&execution.command), call);
}

const struct tool TOOL_EXEC_COMMAND = {
    .name = "exec_command",
    .description = "Runs a shell command. Returns its output, or a session id if it still runs.",
    .parameters =
        (const struct tool_parameter[]){
            { "cmd", PARAMETER_STRING, "The script." },
            { "workdir", PARAMETER_STRING, "Where it starts; by default the workspace." },
            { "shell", PARAMETER_STRING, "bash, zsh or sh; by default the user's." },
            { "login", PARAMETER_BOOLEAN, "Whether it is a login shell." },
            { "tty", PARAMETER_BOOLEAN, "Gives it a terminal, which write_stdin needs." },
            { "yield_time_ms", PARAMETER_COUNT, "How long to wait for it." },
            { "max_output_tokens", PARAMETER_COUNT, "How much output to return." },
            { "sandbox_permissions", PARAMETER_STRING,
              "use_default, require_escalated or with_additional_permissions." },
            { "justification", PARAMETER_STRING, "Why it needs those permissions." },
            { "additional_permissions", PARAMETER_OBJECT,
              "{file_system: {read: [path], write: [path]}, network: {enabled: true}}" },
            { "prefix_rule", PARAMETER_STRINGS, "A command prefix to propose allowing for good." },
            { 0 },
        },
    .hook_name = TOOL_SHELL_HOOK_NAME,
    .offered = commands_are_offered,
    .run = run,
};
