#include "core/agent/conversation.h"

#include "base/error.h"
#include "core/agent/command.h"
#include "core/agent/item.h"
#include "core/agent/tools/tools.h"
#include "core/approval/cache.h"
#include "core/gate/configured.h"
#include "core/io/model.h"

static const char INSTRUCTIONS[] =
    "You are a coding agent. Use the tools to do what the user asks. Commands may run in a "
    "sandbox; if it is in the way, ask for more with sandbox_permissions and a justification, and "
    "never work around a refusal.";

static void thread_free(thread *thread)
{
    g_ptr_array_unref(thread->commands);
    grant_free(thread->grant);
    g_hash_table_unref(thread->approvals);
    json_decref(thread->history);
    ruleset_free(thread->rules);
    config_free(thread->config);
    g_free(thread->id);
    g_free(thread);
}

thread *conversation_start(struct engine *engine, const struct config_request *request,
                           const json_t *params, GError **error)
{
    g_autoptr(config) config = config_load(request, params, error);
    struct ruleset *rules = config ? gate_load_rules(config, NULL, error) : NULL;
    if (!rules)
        return NULL;
    thread *started = g_new(thread, 1);
    *started = (thread){
        .engine = engine,
        .id = g_uuid_string_random(),
        .config = g_steal_pointer(&config),
        .rules = rules,
        .history = json_array(),
        .approvals = approval_cache_new(),
        .grant = grant_new(),
        .commands = g_ptr_array_new_with_free_func((GDestroyNotify)command_free),
    };
    return started;
}

void conversation_close(thread *thread)
{
    thread->closed = true;
    if (thread->turn)
        turn_interrupt(thread->turn);
    else
        thread_free(thread);
}

static bool is_interrupted(const struct turn *turn)
{
    return task_is_cancelled(turn->task);
}

static void notify(const struct turn *turn, const char *method, const char *status,
                   const char *failure)
{
    rpc_notify(turn->thread->engine->client, method,
               json_pack("{ss so}", "threadId", turn->thread->id, "turn",
                         turn_describe(turn, status, failure)));
}

static void report_error(const struct turn *turn, const GError *error, bool will_retry)
{
    json_t *params = json_pack("{s{so} sb}", "error", "message", rpc_text(error->message),
                               "willRetry", will_retry);
    rpc_notify(turn->thread->engine->client, "error", approval_address(&turn->approvals, params));
}

static void announce_message(const struct turn *turn, const char *type, const char *key,
                             json_t *value)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(item) message = item_new(turn, type, id, json_pack("{so}", key, value));
    item_complete(message, NULL);
}

static void take_input(struct turn *turn)
{
    announce_message(turn, "userMessage", "content", json_incref(turn->input));
    size_t i;
    json_t *part;
    json_array_foreach (turn->input, i, part)
        json_array_append_new(turn->thread->history,
                              model_message("user", json_get_string(part, "text")));
}

struct retries {
    unsigned requests, streams;
};

/* A request that has used up its own retries counts as one failed stream. */
static bool spend_retry(struct retries *spent, const struct config_provider *provider,
                        const model_reply *reply, gint64 *delay_ms)
{
    if (reply->status == MODEL_UNAVAILABLE && spent->requests < provider->request_max_retries) {
        *delay_ms = model_retry_delay_ms(reply, spent->requests++);
        return true;
    }
    if (reply->status == MODEL_REFUSED || spent->streams >= provider->stream_max_retries)
        return false;
    spent->requests = 0;
    *delay_ms = model_retry_delay_ms(reply, spent->streams++);
    return true;
}

/* Nothing is done with the items of an attempt that is repeated, so no call can run twice. */
static model_reply *ask_model(struct turn *turn)
{
    thread *thread = turn->thread;
    g_autofree char *tools = tools_advertise(thread->config);
    const struct model_request request = {
        .config = thread->config,
        .thread_id = thread->id,
        .instructions = INSTRUCTIONS,
        .input = thread->history,
        .members = tools,
        .deadline = NO_DEADLINE,
    };
    struct retries spent = { 0 };
    for (;;) {
        g_autoptr(model_reply) reply =
            model_ask(turn->task, &thread->engine->connections, &request);
        gint64 delay_ms = 0;
        if (reply->status == MODEL_COMPLETED || is_interrupted(turn) ||
            !spend_retry(&spent, &thread->config->provider, reply, &delay_ms))
            return g_steal_pointer(&reply);
        report_error(turn, reply->error, true);
        if (!task_sleep(turn->task, delay_ms))
            return g_steal_pointer(&reply);
    }
}

/* Carries out the calls one after the other. Whether there were any. */
static bool take_items(struct turn *turn, const json_t *items)
{
    g_autoptr(GHashTable) call_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) outputs = json_array();
    struct rpc *client = turn->thread->engine->client;
    for (size_t i = 0; i < json_array_size(items) && rpc_wait_for_room(client, turn->task); i++) {
        json_t *item = json_array_get(items, i);
        const char *call_id = tools_call_id(item);
        if (call_id && !g_hash_table_add(call_ids, (char *)call_id))
            continue;
        json_array_append(turn->thread->history, item);
        g_autofree char *text = model_message_text(item);
        if (text)
            announce_message(turn, "agentMessage", "text", rpc_text(text));
        if (call_id)
            json_array_append_new(outputs, tools_run(turn, item));
    }
    json_array_extend(turn->thread->history, outputs);
    return json_array_size(outputs) > 0;
}

static bool converse(struct turn *turn, GError **error)
{
    for (bool called = true; called && !is_interrupted(turn);) {
        g_autoptr(model_reply) reply = ask_model(turn);
        called = take_items(turn, reply->items);
        if (reply->error && !is_interrupted(turn)) {
            g_propagate_error(error, g_steal_pointer(&reply->error));
            return false;
        }
    }
    return true;
}

static void turn_free(struct turn *turn)
{
    g_free(turn->id);
    json_decref(turn->input);
    grant_free(turn->grant);
    g_free(turn);
}

static void run(struct task *task G_GNUC_UNUSED, void *data)
{
    struct turn *turn = data;
    thread *thread = turn->thread;
    notify(turn, "turn/started", "inProgress", NULL);
    take_input(turn);
    g_autoptr(GError) error = NULL;
    if (!converse(turn, &error))
        report_error(turn, error, false);
    turn_end_side_tasks(turn);
    const char *status = error ? "failed" : is_interrupted(turn) ? "interrupted" : "completed";
    notify(turn, "turn/completed", status, error ? error->message : NULL);

    turn_free(g_steal_pointer(&thread->turn));
    if (thread->closed)
        conversation_close(thread);
}

static bool check_input(const json_t *input, GError **error)
{
    if (!json_is_array(input))
        return error_set(error, "input must be a list");
    for (size_t i = 0; i < json_array_size(input); i++) {
        const json_t *part = json_array_get(input, i);
        if (g_strcmp0(json_get_string(part, "type"), "text") != 0 || !json_get_string(part, "text"))
            return error_set(error, "input[%zu] must be {\"type\":\"text\",\"text\":...}", i);
    }
    return true;
}

struct turn *conversation_take_turn(thread *thread, const json_t *params, GError **error)
{
    if (thread->turn) {
        error_set(error, "turn %s is still in progress; wait for it, or send turn/interrupt",
                  thread->turn->id);
        return NULL;
    }
    json_t *input = json_object_get(params, "input");
    if (!check_input(input, error) || !config_apply_turn(thread->config, params, error))
        return NULL;

    struct turn *turn = g_new0(struct turn, 1);
    turn->thread = thread;
    turn->id = g_uuid_string_random();
    turn->input = json_incref(input);
    turn->grant = grant_new();
    turn->approvals = (struct approval_context){
        .engine = thread->engine,
        .config = thread->config,
        .thread_id = thread->id,
        .turn_id = turn->id,
        .history = thread->history,
        .cache = thread->approvals,
    };
    turn->task = task_start(thread->engine->loop, run, turn, error);
    if (!turn->task) {
        turn_free(turn);
        return NULL;
    }
    return thread->turn = turn;
}
