#include "core/approval/hooks.h"

#include <unistd.h>

#include "core/io/job.h"

static const struct {
    const char *for_hook, *for_client;
} EVENT_NAMES[] = {
    [HOOK_PRE_TOOL_USE] = { "PreToolUse", "preToolUse" },
    [HOOK_PERMISSION_REQUEST] = { "PermissionRequest", "permissionRequest" },
};

static const char *const TRUST_NAMES[] = {
    [HOOK_UNTRUSTED] = "untrusted",
    [HOOK_MODIFIED] = "modified",
    [HOOK_TRUSTED] = "trusted",
    [HOOK_MANAGED] = "managed",
};

static const struct config_hook *hook_at(const config *config, size_t index)
{
    return &g_array_index(config->hooks, struct config_hook, index);
}

/* What hooks/list and the notifications both say of a hook. */
static json_t *describe(const config *config, size_t index)
{
    const struct config_hook *hook = hook_at(config, index);
    return json_pack("{ss ss so ss sI}", "eventName", EVENT_NAMES[hook->event].for_client,
                     "handlerType", "command", "sourcePath", rpc_text(hook->origin.path), "source",
                     hook->source, "displayOrder", (json_int_t)index);
}

json_t *hooks_describe(const config *config)
{
    json_t *list = json_array();
    for (size_t i = 0; i < config->hooks->len; i++) {
        const struct config_hook *hook = hook_at(config, i);
        json_t *entry = describe(config, i);
        json_object_update_new(
            entry, json_pack("{so so so sI sb sb ss ss}", "key", rpc_text(hook->key), "command",
                             rpc_text(hook->command), "matcher", rpc_text(hook->matcher),
                             "timeoutSec", (json_int_t)hook->timeout_s, "enabled", hook->enabled,
                             "isManaged", hook->trust == HOOK_MANAGED, "currentHash", hook->hash,
                             "trustStatus", TRUST_NAMES[hook->trust]));
        json_array_append_new(list, entry);
    }
    return list;
}

/* One call of the hooks for an event. */
struct hearing {
    const struct approval_context *context;
    struct task *task;
    enum hook_event event;
    const char *call_id, *tool_name;
    json_t *tool_input;
};

static GString *format_input(const struct hearing *hearing)
{
    const config *config = hearing->context->config;
    bool never_asks = config->approval_policy.kind == APPROVAL_NEVER;
    g_autoptr(json_t) input = json_pack(
        "{ss ss sn so ss so ss ss sO ss*}", "session_id", hearing->context->thread_id, "turn_id",
        hearing->context->turn_id, "transcript_path", "cwd", rpc_text(config->cwd),
        "hook_event_name", EVENT_NAMES[hearing->event].for_hook, "model", rpc_text(config->model),
        "permission_mode", never_asks ? "bypassPermissions" : "default", "tool_name",
        hearing->tool_name, "tool_input", hearing->tool_input, "tool_use_id",
        hearing->event == HOOK_PRE_TOOL_USE ? hearing->call_id : NULL);
    GString *text = g_string_new(NULL);
    json_append(text, input);
    return text;
}

static struct hook_reading run(const struct hearing *hearing, const struct config_hook *hook,
                               GError **error)
{
    const struct engine *engine = hearing->context->engine;
    g_autoptr(GString) input = format_input(hearing);
    const struct job_request request = {
        .backend = engine->backend,
        .launch = { .argv = (const char *const[]){ engine->shell, "-c", hook->command, NULL },
                    .envp = (const char *const *)environ,
                    .cwd = hearing->context->config->cwd },
        .input = input->str,
        .errors_apart = true,
    };
    g_autoptr(job) child = job_start(engine->loop, &request, error);
    if (!child)
        return (struct hook_reading){ .verdict = HOOK_SILENT };
    if (!job_wait(child, hearing->task, deadline_in_ms((gint64)hook->timeout_s * 1000)))
        return (struct hook_reading){ .verdict = HOOK_SILENT, .fault = "it did not end in time" };
    g_autofree char *output = output_text(&child->output, OUTPUT_MAX_BYTES);
    g_autofree char *errors = output_text(&child->errors, OUTPUT_MAX_BYTES);
    return hook_read(hook->event, child->exit_code, output, errors);
}

static void report(const struct hearing *hearing, const char *method, json_t *summary,
                   const char *status, const char *kind, const char *text)
{
    json_object_set_new(summary, "status", json_string(status));
    json_object_set_new(summary, "entries",
                        text ? json_pack("[{ss so}]", "kind", kind, "text", rpc_text(text))
                             : json_array());
    rpc_notify(hearing->context->engine->client, method,
               approval_address(hearing->context, json_pack("{sO}", "run", summary)));
}

static struct hook_reading run_and_report(const struct hearing *hearing, size_t index)
{
    const config *config = hearing->context->config;
    g_autoptr(json_t) summary = describe(config, index);
    json_object_update_new(summary, json_pack("{so ss ss sI}", "id",
                                              json_sprintf("%zu:%s", index, hearing->call_id),
                                              "executionMode", "sync", "scope", "turn", "startedAt",
                                              rpc_now_ms() / 1000));
    report(hearing, "hook/started", summary, "running", NULL, NULL);

    g_autoptr(GError) error = NULL;
    struct hook_reading reading = run(hearing, hook_at(config, index), &error);
    const char *fault = error ? error->message : reading.fault;
    if (reading.verdict == HOOK_DENIES)
        report(hearing, "hook/completed", summary, "blocked", "feedback", reading.text);
    else
        report(hearing, "hook/completed", summary, fault ? "failed" : "completed", "error", fault);
    return reading;
}

/* Every hook is heard. The first denial wins, or else the last allow. */
static enum hook_verdict hear_all(const struct hearing *hearing, char **text)
{
    const config *config = hearing->context->config;
    enum hook_verdict verdict = HOOK_SILENT;
    for (size_t i = 0; i < config->hooks->len && !task_is_cancelled(hearing->task); i++) {
        const struct config_hook *hook = hook_at(config, i);
        if (hook->event != hearing->event || !hook->runs ||
            !config_hook_applies(hook, hearing->tool_name))
            continue;
        struct hook_reading reading = run_and_report(hearing, i);
        if (verdict != HOOK_DENIES && reading.verdict != HOOK_SILENT) {
            verdict = reading.verdict;
            g_free(*text);
            *text = g_steal_pointer(&reading.text);
        }
        g_free(reading.text);
    }
    return verdict;
}

enum hook_verdict hooks_judge_request(const struct approval_context *context, struct task *task,
                                      const struct question *question, char **text)
{
    const struct hearing hearing = { context,
                                     task,
                                     HOOK_PERMISSION_REQUEST,
                                     question->item_id,
                                     question->tool_name,
                                     question->tool_input };
    g_autofree char *reason = NULL;
    enum hook_verdict verdict = hear_all(&hearing, &reason);
    if (verdict == HOOK_DENIES)
        *text = g_strconcat("PermissionRequest hook denied approval: ", reason, NULL);
    return verdict;
}

enum hook_verdict hooks_judge_use(const struct approval_context *context, struct task *task,
                                  const struct tool_use *use, char **text)
{
    const struct hearing hearing = { context,      task,           HOOK_PRE_TOOL_USE,
                                     use->call_id, use->tool_name, use->input };
    return hear_all(&hearing, text);
}
