#include "core/agent/server.h"

#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "base/version.h"
#include "core/agent/conversation.h"
#include "core/agent/shell.h"
#include "core/approval/hooks.h"
#include "core/io/connection.h"

enum {
    MAX_THREADS = 4096
};

/* SIGPIPE is caught, not ignored, because commands would inherit being ignored. */
static const int CAUGHT_SIGNALS[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

struct server {
    struct engine engine;
    const struct config_request *request;
    char *home;
    GHashTable *threads; /* by id */
    bool initialized, experimental;
    struct event *signals[G_N_ELEMENTS(CAUGHT_SIGNALS)];
};

static json_t *initialize(struct server *server, const json_t *params, GError **error)
{
    const char *client = json_get_string(json_object_get(params, "clientInfo"), "name");
    if (server->initialized || !client) {
        error_set(error,
                  server->initialized ? "Already initialized" : "clientInfo.name is missing");
        return NULL;
    }
    const json_t *capabilities = json_object_get(params, "capabilities");
    server->initialized = true;
    server->experimental = json_is_true(json_object_get(capabilities, "experimentalApi"));
    server->engine.client_asks_humans =
        server->experimental &&
        json_is_true(json_object_get(capabilities, "requiredHumanApproval"));
    rpc_mute(server->engine.client, json_object_get(capabilities, "optOutNotificationMethods"));
    return json_pack("{so so ss ss}", "userAgent",
                     json_sprintf("%s/" PERMATRIX_VERSION " (permatrix)", client), "codexHome",
                     rpc_text(server->home), "platformFamily", "unix", "platformOs", "linux");
}

/* Other unknown members are passed over, but these would narrow what a command may reach. */
static bool check_choices(const struct server *server, const json_t *params, GError **error)
{
    static const char *const unsupported[] = { "environments", "runtimeWorkspaceRoots" };
    for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++) {
        const json_t *value = json_object_get(params, unsupported[i]);
        if (value && !json_is_null(value))
            return error_set(error, "this engine does not support %s; use cwd and sandboxPolicy",
                             unsupported[i]);
    }
    return server->experimental ||
           !json_object_get(json_object_get(params, "approvalPolicy"), "granular") ||
           error_set(error, "a granular approvalPolicy requires the experimentalApi capability");
}

static thread *find_thread(const struct server *server, const json_t *params, GError **error)
{
    const char *id = json_get_string(params, "threadId");
    thread *found = id ? g_hash_table_lookup(server->threads, id) : NULL;
    if (!id)
        error_set(error, "threadId must be a string");
    else if (!found)
        error_set(error, "thread not found: %.100s", id);
    return found;
}

static json_t *start_thread(struct server *server, const json_t *params, GError **error)
{
    if (g_hash_table_size(server->threads) >= MAX_THREADS) {
        error_set(error, "%d threads are open; end some with thread/unsubscribe", MAX_THREADS);
        return NULL;
    }
    if (!check_choices(server, params, error))
        return NULL;
    thread *started = conversation_start(&server->engine, server->request, params, error);
    if (!started)
        return NULL;
    g_hash_table_insert(server->threads, started->id, started);
    thread_send_warnings(started);
    json_t *result = thread_describe(started);
    rpc_notify(server->engine.client, "thread/started",
               json_pack("{sO}", "thread", json_object_get(result, "thread")));
    return result;
}

static json_t *unsubscribe(struct server *server, const json_t *params, GError **error)
{
    const char *id = json_get_string(params, "threadId");
    if (!id) {
        error_set(error, "threadId must be a string");
        return NULL;
    }
    bool was_open = g_hash_table_remove(server->threads, id);
    return json_pack("{ss}", "status", was_open ? "unsubscribed" : "notLoaded");
}

static json_t *start_turn(struct server *server, const json_t *params, GError **error)
{
    thread *thread = find_thread(server, params, error);
    if (!thread || !check_choices(server, params, error))
        return NULL;
    const struct turn *turn = conversation_take_turn(thread, params, error);
    thread_send_warnings(thread);
    return turn ? json_pack("{so}", "turn", turn_describe(turn, "inProgress", NULL)) : NULL;
}

static json_t *interrupt_turn(struct server *server, const json_t *params, GError **error)
{
    thread *thread = find_thread(server, params, error);
    if (!thread)
        return NULL;
    if (!thread->turn || g_strcmp0(json_get_string(params, "turnId"), thread->turn->id) != 0) {
        error_set(error, "turnId does not name the thread's turn in progress");
        return NULL;
    }
    turn_interrupt(thread->turn);
    return json_object();
}

/* A NULL cwd is the server's own. */
static json_t *list_hooks_in(const struct server *server, json_t *cwd)
{
    g_autoptr(json_t) choices = json_pack("{sO*}", "cwd", cwd);
    g_autoptr(GError) error = NULL;
    g_autoptr(config) config = config_load(server->request, choices, &error);
    if (!config)
        return json_pack("{sO? s[] s[] s[{so sO?}]}", "cwd", cwd, "hooks", "warnings", "errors",
                         "message", rpc_text(error->message), "path", cwd);
    return json_pack("{so so s[] s[]}", "cwd", rpc_text(config->cwd), "hooks",
                     hooks_describe(config), "warnings", "errors");
}

static json_t *list_hooks(struct server *server, const json_t *params, GError **error)
{
    const json_t *cwds = json_object_get(params, "cwds");
    if (cwds && !json_is_array(cwds)) {
        error_set(error, "cwds must be a list of paths");
        return NULL;
    }
    json_t *lists = json_array();
    for (size_t i = 0; i < MAX(json_array_size(cwds), 1); i++)
        json_array_append_new(lists, list_hooks_in(server, json_array_get(cwds, i)));
    return json_pack("{so}", "data", lists);
}

static const struct method {
    const char *name;
    json_t *(*serve)(struct server *server, const json_t *params, GError **error);
} METHODS[] = {
    { "initialize", initialize },          { "thread/start", start_thread },
    { "thread/unsubscribe", unsubscribe }, { "turn/start", start_turn },
    { "turn/interrupt", interrupt_turn },  { "hooks/list", list_hooks },
};

static void on_request(void *data, json_t *id, const char *name, const json_t *params)
{
    struct server *server = data;
    struct rpc *client = server->engine.client;
    const struct method *method = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(METHODS) && !method; i++)
        method = strcmp(METHODS[i].name, name) == 0 ? &METHODS[i] : NULL;

    g_autoptr(GError) error = NULL;
    json_t *result = NULL;
    if (!method)
        error_set(&error, "this engine has no method '%.100s'", name);
    else if (!server->initialized && method->serve != initialize)
        error_set(&error, "Not initialized");
    else
        result = method->serve(server, params, &error);

    if (error)
        rpc_refuse(client, id, method ? RPC_INVALID_REQUEST : RPC_UNKNOWN_METHOD, error->message);
    else
        rpc_reply(client, id, result);
}

static void on_closed(void *data)
{
    struct server *server = data;
    g_hash_table_remove_all(server->threads);
    event_base_loopexit(server->engine.loop, NULL);
}

static void on_signal(evutil_socket_t number, short what G_GNUC_UNUSED, void *data)
{
    struct server *server = data;
    if (number != SIGPIPE)
        rpc_close(server->engine.client);
}

/* epoll refuses files and /dev/null, either of which stdin may be. */
static struct event_base *new_loop(void)
{
    struct event_config *wishes = event_config_new();
    event_config_require_features(wishes, EV_FEATURE_FDS);
    event_config_set_flag(wishes, EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_PRECISE_TIMER |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME);
    struct event_base *loop = event_base_new_with_config(wishes);
    event_config_free(wishes);
    return loop;
}

static void serve(struct server *server)
{
    struct engine *engine = &server->engine;
    const struct rpc_listener listener = { on_request, on_closed, server };
    engine->client = rpc_new(engine->loop, STDIN_FILENO, STDOUT_FILENO, listener);
    server->threads =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)conversation_close);
    for (size_t i = 0; i < G_N_ELEMENTS(CAUGHT_SIGNALS); i++) {
        server->signals[i] = evsignal_new(engine->loop, CAUGHT_SIGNALS[i], on_signal, server);
        event_add(server->signals[i], NULL);
    }

    event_base_dispatch(engine->loop);
    /* Every turn is cancelled by now, and unwinds without waiting for anything outside. */
    event_base_loop(engine->loop, EVLOOP_NONBLOCK);

    rpc_free(engine->client);
    for (size_t i = 0; i < G_N_ELEMENTS(CAUGHT_SIGNALS); i++)
        event_free(server->signals[i]);
    g_hash_table_unref(server->threads);
    connection_pool_clear(&engine->connections);
}

bool server_run(const struct config_request *request, const struct sandbox_backend *backend,
                GError **error)
{
    g_autofree char *shell = shell_of_user();
    struct server server = { .engine = { .backend = backend, .shell = shell }, .request = request };
    thread *first = conversation_start(&server.engine, request, NULL, error);
    if (!first)
        return false;
    g_autofree char *home = server.home = g_strdup(first->config->home);
    conversation_close(first);

    server.engine.loop = new_loop();
    if (!server.engine.loop)
        return error_set(error, "cannot make an event loop");
    serve(&server);
    event_base_free(server.engine.loop);
    return true;
}
