#include "core/agent/command.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "core/agent/network.h"

enum {
    MAX_SESSIONS = 64, /* of one thread */
    MAX_OUTPUT_DELTAS = 10000,
    BYTES_PER_TOKEN = 4,
    DEFAULT_OUTPUT_TOKENS = 10000,
};

static json_t *describe(const char *cwd, const char *text, const char *script)
{
    return json_pack("{so so s[{ss so}]}", "command", rpc_text(text), "cwd", rpc_text(cwd),
                     "commandActions", "type", "unknown", "command", rpc_text(script));
}

command *command_new(const struct tool_call *call, const char *const *argv, const char *cwd)
{
    g_autofree char *text = text_shell_command(argv);
    json_t *fields = describe(cwd, text, argv[2]);
    json_object_update_new(fields, json_pack("{ss ss sn sn sn sn}", "source", "agent", "status",
                                             "inProgress", "processId", "aggregatedOutput",
                                             "exitCode", "durationMs"));
    command *made = g_new0(command, 1);
    made->thread = call->turn->thread;
    made->item = item_new(call->turn, "commandExecution", call->id, fields);
    made->argv = g_strdupv((char **)argv);
    made->cwd = g_strdup(cwd);
    made->terminal = json_is_true(json_object_get(call->arguments, "tty"));
    made->told_denials = g_ptr_array_new_with_free_func(g_free);
    made->unsent = g_string_new(NULL);
    return made;
}

json_t *command_request_params(const command *command, const char *kind, const char *text)
{
    json_t *params = text
                         ? describe(command->cwd, text, text)
                         : describe(command->cwd, json_get_string(command->item->fields, "command"),
                                    command->argv[2]);
    json_object_set_new(params, "kind", json_string(kind));
    return params;
}

static void forget_attempt(command *command)
{
    g_clear_pointer(&command->job, job_free);
    g_free(network_end(g_steal_pointer(&command->network)));
    g_clear_pointer(&command->network_refusal, g_free);
    g_clear_pointer(&command->profile, profile_free);
    output_clear(&command->unread);
    g_string_truncate(command->unsent, 0);
    g_ptr_array_set_size(command->told_denials, 0);
}

void command_free(command *command)
{
    if (!command)
        return;
    forget_attempt(command);
    g_string_free(command->unsent, TRUE);
    g_ptr_array_unref(command->told_denials);
    item_free(command->item);
    g_strfreev(command->argv);
    g_free(command->cwd);
    g_free(command);
}

/* The length of the text without a last character that is still incomplete. */
static size_t whole_characters(const GString *text)
{
    const char *end = text->str + text->len, *last = g_utf8_find_prev_char(text->str, end);
    bool incomplete = last && end - last < 4 && end - last < g_utf8_skip[(guchar)*last];
    return incomplete ? (size_t)(last - text->str) : text->len;
}

static void on_printed(void *data, const char *bytes, size_t size)
{
    command *command = data;
    output_append(&command->unread, bytes, size);
    if (command->sent_bytes >= OUTPUT_MAX_BYTES || command->sent_pieces >= MAX_OUTPUT_DELTAS)
        return;
    size_t whole = whole_characters(g_string_append_len(command->unsent, bytes, (gssize)size));
    if (whole == 0)
        return;
    item_notify(command->item, "item/commandExecution/outputDelta",
                json_pack("{so}", "delta", json_string_lossy(command->unsent->str, whole)));
    g_string_erase(command->unsent, 0, (gssize)whole);
    command->sent_bytes += whole;
    command->sent_pieces++;
}

static void complete_item(command *command)
{
    int exit_code = command->network_refusal ? -1 : command->job->exit_code;
    g_autofree char *output = output_text(&command->job->output, OUTPUT_MAX_BYTES);
    json_int_t duration_ms = (g_get_monotonic_time() - command->started_at) / 1000;
    json_object_update_new(command->item->fields,
                           json_pack("{so si sI}", "aggregatedOutput", json_string_nocheck(output),
                                     "exitCode", exit_code, "durationMs", duration_ms));
    item_complete(command->item, exit_code == 0 ? "completed" : "failed");
}

/* Within its call a retry may follow, so then the item is left to command_collect. */
static void on_ended(void *data)
{
    command *command = data;
    command->network_refusal = network_end(g_steal_pointer(&command->network));
    if (command->session_id)
        complete_item(command);
}

/* Nobody watches the output, so no pager or colour; and denials are recognised in English. */
static GStrv make_environment(const command *command)
{
    const char *const fixed[][2] = {
        { "NO_COLOR", "1" },
        { "TERM", "dumb" },
        { "COLORTERM", "" },
        { "LANG", "C.UTF-8" },
        { "LC_CTYPE", "C.UTF-8" },
        { "LC_ALL", "C.UTF-8" },
        { "PAGER", "cat" },
        { "GIT_PAGER", "cat" },
        { "GIT_OPTIONAL_LOCKS", "0" }, /* or each git status would be denied its lock */
        { "GH_PAGER", "cat" },
        { "CODEX_CI", "1" },
        { "CODEX_THREAD_ID", command->thread->id },
        { "CODEX_TOOL_CALL_ID", json_get_string(command->item->fields, "id") },
    };
    GStrv environment = config_environment(command->thread->config, (const char *const *)environ);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        environment = g_environ_setenv(environment, fixed[i][0], fixed[i][1], TRUE);
    return environment;
}

/* Forgets the oldest session that has ended, if the thread has no room for another. */
static bool make_room(thread *thread, GError **error)
{
    GPtrArray *sessions = thread->commands;
    for (guint i = 0; sessions->len >= MAX_SESSIONS && i < sessions->len; i++) {
        if (((command *)sessions->pdata[i])->job->ended)
            g_ptr_array_remove_index(sessions, i);
    }
    return sessions->len < MAX_SESSIONS ||
           error_set(error, "%d commands of this thread are still running; end one first",
                     MAX_SESSIONS);
}

bool command_start(command *command, const struct profile *profile, GError **error)
{
    const struct engine *engine = command->thread->engine;
    forget_attempt(command);
    item_start(command->item);
    if (!make_room(command->thread, error))
        return false;
    if (profile && profile_confines(profile))
        command->profile = profile_copy(profile);
    const struct proxied_command proxied = { command->thread, (const char *const *)command->argv,
                                             command->cwd, &command->job };
    if (command->profile && command->profile->network == NETWORK_PROXY &&
        !(command->network = network_start(&proxied, error)))
        return false;

    g_auto(GStrv) environment = make_environment(command);
    const struct job_request request = {
        .backend = engine->backend,
        .profile = command->profile,
        .proxy = command->network ? network_proxy_of(command->network) : NULL,
        .launch = { .argv = (const char *const *)command->argv,
                    .envp = (const char *const *)environment,
                    .cwd = command->cwd },
        .terminal = command->terminal,
        .listener = { on_printed, on_ended, command },
    };
    command->started_at = g_get_monotonic_time();
    command->job = job_start(engine->loop, &request, error);
    return command->job != NULL;
}

void command_wait(command *command, gint64 yield_ms)
{
    struct task *task = command->thread->turn->task;
    command->waited_since = g_get_monotonic_time();
    /* Yielding could end the turn, and with it a question that the user is still reading. */
    while (!job_wait(command->job, task, deadline_in_ms(yield_ms)) && !task_is_cancelled(task) &&
           network_is_asking(command->network)) {
    }
    if (task_is_cancelled(task))
        job_kill(command->job);
}

/*
 * With the network off a command has an empty one of its own, where a connection fails in other
 * words than "operation not permitted". Those words count only if the kernel saw one fail.
 */
static bool was_kept_offline(const command *command, const char *output)
{
    return command->profile->network == NETWORK_OFF && command->job->traffic_failed &&
           (strcasestr(output, "connection refused") ||
            strcasestr(output, "network is unreachable"));
}

bool command_was_denied(const command *command)
{
    const job *attempt = command->job;
    if (!command->profile || !attempt->ended || attempt->exit_code == 0 ||
        attempt->sandbox_failed || command->network_refusal)
        return false;
    if (attempt->denials)
        return attempt->denials[0] != NULL;
    g_autofree char *output = output_text(&attempt->output, OUTPUT_MAX_BYTES);
    return gate_looks_denied(attempt->exit_code, output, strlen(output)) ||
           was_kept_offline(command, output);
}

char *command_add_denials(command *command, char *text)
{
    const job *attempt = command->job;
    g_auto(GStrv) denials =
        attempt->ended ? g_strdupv(attempt->denials) : sandbox_process_denials(attempt->child);
    GString *told = g_string_new(text);
    g_free(text);
    for (GStrv denial = denials; denial && *denial; denial++) {
        if (g_ptr_array_find_with_equal_func(command->told_denials, *denial, g_str_equal, NULL))
            continue;
        g_ptr_array_add(command->told_denials, g_strdup(*denial));
        g_string_append_printf(told, "%s" SANDBOX_DENIAL_PREFIX "%s\n",
                               g_str_has_suffix(told->str, "\n") ? "" : "\n", *denial);
    }
    return g_string_free(told, FALSE);
}

static char *format_result(const command *command, const struct tool_call *call)
{
    gint64 max_tokens = tool_count(call, "max_output_tokens", DEFAULT_OUTPUT_TOKENS, 0,
                                   OUTPUT_MAX_BYTES / BYTES_PER_TOKEN);
    g_autofree char *output = output_text(&command->unread, max_tokens * BYTES_PER_TOKEN);
    const job *attempt = command->job;
    return g_strdup_printf(
        "Chunk ID: %06x\nWall time: %.4f seconds\nProcess %s %d\nOriginal token count: %zu\n"
        "Output:\n%s",
        g_random_int() & 0xffffff,
        (double)(g_get_monotonic_time() - command->waited_since) / G_USEC_PER_SEC,
        attempt->ended ? "exited with code" : "running with session ID",
        attempt->ended ? attempt->exit_code : command->session_id,
        (command->unread.total_bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN, output);
}

char *command_collect(command *command, const struct tool_call *call)
{
    thread *thread = command->thread;
    if (!command->job->ended && !command->session_id) {
        command->session_id = ++thread->last_session_id;
        json_object_set_new(command->item->fields, "processId",
                            json_sprintf("%d", command->session_id));
        g_ptr_array_add(thread->commands, command);
    }
    char *result = command->network_refusal ? g_strdup_printf("exec_command failed: Rejected(%s)",
                                                              command->network_refusal)
                                            : format_result(command, call);
    result = command_add_denials(command, result);
    output_clear(&command->unread);
    if (!command->session_id) {
        complete_item(command);
        command_free(command);
    } else if (command->job->ended) {
        g_ptr_array_remove(thread->commands, command);
    }
    return result;
}

command *command_find(const thread *thread, json_int_t session_id)
{
    for (guint i = 0; i < thread->commands->len; i++) {
        command *session = thread->commands->pdata[i];
        if (session->session_id == session_id)
            return session;
    }
    return NULL;
}

bool commands_are_offered(const config *config)
{
    return config->features.shell_tool;
}
