/* The tool write_stdin: typing into, or waiting for, a command that has outlived its call. */
#include "base/text.h"
#include "core/agent/command.h"
#include "core/agent/tools/tools.h"

enum {
    MIN_POLL_MS = 5 * 1000,
    MAX_POLL_MS = 300 * 1000,
};

static bool same_rules(const struct profile *left, const struct profile *right)
{
    g_autoptr(GArray) ours = profile_rules(left), theirs = profile_rules(right);
    bool same = ours->len == theirs->len;
    for (guint i = 0; same && i < ours->len; i++) {
        const struct profile_rule *a = &g_array_index(ours, struct profile_rule, i);
        const struct profile_rule *b = &g_array_index(theirs, struct profile_rule, i);
        same = a->access == b->access && strcmp(a->path, b->path) == 0 &&
               g_strcmp0(a->glob, b->glob) == 0;
    }
    return same;
}

/* Input is as good as a new command, so it is free only in the sandbox that one would get now. */
static bool in_normal_sandbox(const command *session, const struct turn *turn)
{
    g_autoptr(permission_profile) normal = turn_profile(turn);
    const struct profile *actual = session->profile;
    return !profile_confines(normal) ||
           (actual && actual->filesystem == normal->filesystem &&
            actual->network == normal->network && same_rules(actual, normal));
}

static answer ask(const struct tool_call *call, const command *session, const char *input)
{
    const char *item_id = json_get_string(session->item->fields, "id");
    g_autofree char *id = g_strdup_printf("%d", session->session_id);
    g_autofree char *text =
        text_shell_command((const char *const[]){ "write_stdin", "--session-id", id, input, NULL });
    g_autofree char *reason = g_strdup_printf(
        "Send input to %s, which runs %s.", json_get_string(session->item->fields, "command"),
        session->profile ? "in the sandbox that it was started in" : "outside the sandbox");

    g_autoptr(json_t) params = command_request_params(session, "writeStdin", text);
    json_t *cwd = json_object_get(params, "cwd");
    json_object_update_new(params,
                           json_pack("{ss ss s[sss]}", "approvalId", call->id, "reason", reason,
                                     "availableDecisions", "accept", "decline", "cancel"));
    g_autoptr(json_t) planned =
        json_pack("{ss si ss ss sO ss}", "tool", "write_stdin", "session_id", session->session_id,
                  "chars", input, "parent_call_id", item_id, "cwd", cwd, "reason", reason);
    g_autoptr(json_t) action = json_pack("{ss ss sO ss ss}", "type", "writeStdin", "approvalId",
                                         call->id, "cwd", cwd, "processId", id, "stdin", input);
    const struct question question = {
        .kind = QUESTION_ORDINARY,
        .item_id = item_id,
        .method = "item/commandExecution/requestApproval",
        .params = params,
        .tool_name = "write_stdin",
        .tool_input = planned,
        .action = action,
        .planned_action = planned,
    };
    return turn_ask(call->turn, call->turn->task, &question);
}

/* NULL if the input may be sent; otherwise why not. */
static char *check_input(const struct tool_call *call, const command *session, const char *input)
{
    const config *config = call->turn->thread->config;
    if (!call->turn->approvals.strict_review) {
        if (!config->features.write_stdin_approval || in_normal_sandbox(session, call->turn))
            return NULL;
        if (!approval_policy_asks_about_sandbox(&config->approval_policy))
            return g_strconcat("approval required by policy, but ",
                               config->approval_policy.kind == APPROVAL_NEVER
                                   ? "AskForApproval is set to Never"
                                   : "AskForApproval::Granular.sandbox_approval is false",
                               NULL);
    }
    g_auto(answer) given = ask(call, session, input);
    return given.kind == ANSWER_APPROVED ? NULL : g_steal_pointer(&given.refusal);
}

/* NULL once it is sent; otherwise the text for the model. */
static char *send_input(const struct tool_call *call, command *session, const char *input)
{
    if (!session->terminal)
        return g_strdup("write_stdin failed: stdin is closed for this session; start the command "
                        "with tty=true to type into it");
    g_autofree char *refusal = check_input(call, session, input);
    if (refusal)
        return g_strconcat("write_stdin rejected: ", refusal, NULL);
    g_autoptr(GError) error = NULL;
    if (!session->job->ended && !job_write(session->job, input, strlen(input), &error))
        return g_strconcat("write_stdin failed: ", error->message, NULL);
    item_notify(session->item, "item/commandExecution/terminalInteraction",
                json_pack("{sO ss}", "processId",
                          json_object_get(session->item->fields, "processId"), "stdin", input));
    return NULL;
}

static char *run(const struct tool_call *call)
{
    json_int_t id = json_integer_value(json_object_get(call->arguments, "session_id"));
    command *session = command_find(call->turn->thread, id);
    if (!session)
        return g_strdup_printf("write_stdin failed: Unknown process id %" JSON_INTEGER_FORMAT, id);

    const char *input = json_get_string(call->arguments, "chars");
    bool types = input && *input && !session->job->ended;
    char *failure = types ? send_input(call, session, input) : NULL;
    if (failure)
        return failure;
    command_wait(session,
                 tool_count(call, "yield_time_ms", 0, types ? COMMAND_MIN_YIELD_MS : MIN_POLL_MS,
                            types ? COMMAND_MAX_YIELD_MS : MAX_POLL_MS));
    return command_collect(session, call);
}

const struct tool TOOL_WRITE_STDIN = {
    .name = "write_stdin",
    .description = "Types into a running command, or just waits for it, and returns new output.",
    .parameters =
        (const struct tool_parameter[]){
            { "session_id", PARAMETER_COUNT, "As exec_command gave it." },
            { "chars", PARAMETER_STRING, "What to type; leave it out to wait." },
            { "yield_time_ms", PARAMETER_COUNT, "How long to wait." },
            { "max_output_tokens", PARAMETER_COUNT, "How much output to return." },
            { 0 },
        },
    .offered = commands_are_offered,
    .run = run,
};
