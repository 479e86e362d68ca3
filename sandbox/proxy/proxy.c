#include "sandbox/proxy/proxy.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"
#include "sandbox/proxy/control.h"
#include "sandbox/proxy/environment.h"
#include "sandbox/proxy/policy.h"

struct proxy {
    pid_t pid;
    int control;
    char *trust_file;
    bool offers_socks, allow_local;
};

static char *find_program(GError **error)
{
    g_autofree char *self = system_own_program();
    if (!self) {
        error_set(error, "this program has been replaced since it started; start it again");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(self);
    return g_build_filename(folder, "permatrix-proxy", NULL);
}

/* In a session of its own, so that a Ctrl-C which the command survives leaves it its network. */
static int spawn_program(char *program, int control, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, control, PROXY_CONTROL_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    char *argv[] = { program, NULL };
    int result = posix_spawn(pid, program, &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

static bool launch(struct proxy *proxy, GError **error)
{
    g_autofree char *program = find_program(error);
    if (!program)
        return false;
    int pair[2];
    if (!fd_socket_pair(pair))
        return error_set_errno(error, "cannot make a socket for the network proxy");
    proxy->control = pair[0];
    auto_fd theirs = pair[1];
    errno = spawn_program(program, theirs, &proxy->pid);
    return errno == 0 ||
           error_set_errno(error, "cannot start the network proxy, which belongs at %s", program);
}

static bool configure(struct proxy *proxy, const struct proxy_options *options, json_t *settings,
                      GError **error)
{
    json_t *message = json_pack(
        "{sO sb sI sI sI}", "settings", settings, "supervised", options->supervised,
        "max_connections", (json_int_t)(options->max_connections ?: PROXY_DEFAULT_MAX_CONNECTIONS),
        "request_timeout_s",
        (json_int_t)(options->request_timeout_s ?: PROXY_DEFAULT_REQUEST_TIMEOUT_S),
        "idle_timeout_s", (json_int_t)(options->idle_timeout_s ?: PROXY_DEFAULT_IDLE_TIMEOUT_S));
    json_object_set_new(message, "home", json_string(options->home));
    return control_send(proxy->control, message, -1) ||
           error_set_errno(error, "cannot configure the network proxy");
}

static bool await_certificate(struct proxy *proxy, GError **error)
{
    g_autoptr(json_t) reply = control_receive(proxy->control, NULL);
    proxy->trust_file = g_strdup(json_get_string(reply, "trust_file"));
    return proxy->trust_file || error_set(error, "the network proxy could not start: %s",
                                          json_get_string(reply, "error") ?: "it ended at once");
}

struct proxy *proxy_start(const struct proxy_options *options, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    if (options->settings)
        json_merge(settings, options->settings);
    proxy_settings_add(settings, options->allowed, options->denied);
    g_autoptr(proxy_policy) policy = proxy_policy_new(settings, error);
    if (!policy)
        return NULL;

    g_autoptr(network_proxy) proxy = g_new0(struct proxy, 1);
    proxy->control = -1;
    proxy->offers_socks = !json_is_false(json_object_get(settings, "enable_socks5"));
    proxy->allow_local = proxy_policy_allows_local(policy);
    if (!launch(proxy, error) || !configure(proxy, options, settings, error))
        return NULL;
    /* Otherwise it starts up beside the sandbox, and early connections wait in the backlog. */
    if (proxy_policy_is_limited(policy) && !await_certificate(proxy, error))
        return NULL;
    return g_steal_pointer(&proxy);
}

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    if (proxy->pid > 0) {
        kill(proxy->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(proxy->pid, NULL, 0));
    }
    if (proxy->trust_file)
        unlink(proxy->trust_file);
    fd_close(&proxy->control);
    g_free(proxy->trust_file);
    g_free(proxy);
}

bool proxy_serve(struct proxy *proxy, enum proxy_service service, int listener, GError **error)
{
    auto_fd ours = listener;
    json_t *message = json_pack("{ss}", "listen", service == PROXY_SOCKS ? "socks" : "http");
    return control_send(proxy->control, message, ours) ||
           error_set_errno(error, "cannot hand a listener to the network proxy");
}

bool proxy_offers_socks(const struct proxy *proxy)
{
    return proxy->offers_socks;
}

const char *proxy_trust_file(const struct proxy *proxy)
{
    return proxy->trust_file;
}

GStrv proxy_environment(const struct proxy *proxy, const char *const *envp, const char *http,
                        const char *socks)
{
    const struct proxy_whereabouts whereabouts = { http, socks, proxy->trust_file,
                                                   proxy->allow_local };
    return proxy_variables(envp, &whereabouts);
}

int proxy_fd(const struct proxy *proxy)
{
    return proxy->control;
}

struct proxy_event *proxy_next_event(struct proxy *proxy)
{
    g_autoptr(json_t) message = control_receive(proxy->control, NULL);
    if (!json_get_string(message, "host") || !json_get_string(message, "protocol"))
        return NULL;
    struct proxy_event *event = g_new(struct proxy_event, 1);
    *event = (struct proxy_event){
        .question = json_integer_value(json_object_get(message, "ask")),
        .message = g_strdup(json_get_string(message, "blocked")),
        .host = g_strdup(json_get_string(message, "host")),
        .protocol = g_strdup(json_get_string(message, "protocol")),
        .port = json_integer_value(json_object_get(message, "port")),
    };
    return event;
}

void proxy_event_free(struct proxy_event *event)
{
    if (!event)
        return;
    g_free(event->message);
    g_free(event->host);
    g_free(event->protocol);
    g_free(event);
}

void proxy_answer(struct proxy *proxy, unsigned question, bool allow)
{
    /* A proxy that has ended has nobody waiting. */
    control_send(proxy->control,
                 json_pack("{sI sb}", "answer", (json_int_t)question, "allow", allow), -1);
}
