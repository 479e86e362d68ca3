/* permatrix-proxy: serves what it is handed over the control socket, until that closes. */
#include <event2/listener.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"
#include "sandbox/proxy/control.h"
#include "sandbox/proxy/server/connection.h"
#include "sandbox/proxy/server/resolver.h"
#include "sandbox/proxy/server/supervisor.h"
#include "sandbox/proxy/server/tls.h"

enum {
    SPARE_DESCRIPTORS = 96 /* listeners, lookups, the trust store */
};

static void admit(struct server *server, int fd, enum errand errand)
{
    if (server->connections < server->max_connections) {
        connection_open(server, fd,
                        errand == ERRAND_SOCKS ? socks_await_greeting : http_await_request);
        return;
    }
    refuse_crowded(server, fd, errand);
    close(fd);
}

static void on_http_client(struct evconnlistener *listener G_GNUC_UNUSED, evutil_socket_t fd,
                           struct sockaddr *peer G_GNUC_UNUSED, int size G_GNUC_UNUSED,
                           void *server)
{
    admit(server, fd, ERRAND_REQUEST);
}

static void on_socks_client(struct evconnlistener *listener G_GNUC_UNUSED, evutil_socket_t fd,
                            struct sockaddr *peer G_GNUC_UNUSED, int size G_GNUC_UNUSED,
                            void *server)
{
    admit(server, fd, ERRAND_SOCKS);
}

static void on_control(evutil_socket_t control, short what G_GNUC_UNUSED, void *data)
{
    struct server *server = data;
    int listener = -1;
    g_autoptr(json_t) message = control_receive(control, &listener);
    if (!message) {
        event_base_loopbreak(server->base);
    } else if (listener >= 0) {
        bool socks = g_strcmp0(json_get_string(message, "listen"), "socks") == 0;
        evutil_make_socket_nonblocking(listener);
        evconnlistener_new(server->base, socks ? on_socks_client : on_http_client, server,
                           LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN, listener);
    } else if (server->supervisor) {
        supervisor_answered(server->supervisor,
                            json_integer_value(json_object_get(message, "answer")),
                            json_is_true(json_object_get(message, "allow")));
    }
}

/* Each connection needs two descriptors, and accept must never be the call that finds none. */
static unsigned affordable_connections(unsigned wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return MIN(wanted, (MAX(limit.rlim_cur, SPARE_DESCRIPTORS + 2) - SPARE_DESCRIPTORS) / 2);
}

static unsigned get_count(const json_t *message, const char *key)
{
    return json_integer_value(json_object_get(message, key));
}

static bool set_up(struct server *server, const json_t *message, GError **error)
{
    /* Streams rely on edge-triggered events, whatever the environment says. */
    struct event_config *wanted = event_config_new();
    event_config_require_features(wanted, EV_FEATURE_ET);
    event_config_set_flag(wanted, EVENT_BASE_FLAG_IGNORE_ENV);
    *server = (struct server){
        .base = event_base_new_with_config(wanted),
        .tls = tls_new(),
        .output = g_string_new(NULL),
        .max_connections = affordable_connections(get_count(message, "max_connections")),
        .request_timeout_s = get_count(message, "request_timeout_s"),
        .idle_timeout_s = get_count(message, "idle_timeout_s"),
    };
    event_config_free(wanted);
    if (!server->base)
        return error_set(error, "cannot make an event loop");
    if (json_is_true(json_object_get(message, "supervised")))
        server->supervisor = supervisor_new(PROXY_CONTROL_FD);
    return (server->policy = proxy_policy_new(json_object_get(message, "settings"), error)) &&
           (server->resolver = resolver_new(server->base, connection_resume, error));
}

static char *publish_authority(const struct server *server, const char *home, GError **error)
{
    if (!home) {
        error_set(error, "limited mode needs a home whose path is UTF-8; set CODEX_HOME");
        return NULL;
    }
    g_autofree char *folder = g_build_filename(home, "proxy", NULL);
    char *trust_file = tls_make_authority(server->tls, folder, error);
    if (trust_file)
        control_send(PROXY_CONTROL_FD, json_pack("{ss}", "trust_file", trust_file), -1);
    return trust_file;
}

static bool serve(const json_t *message, GError **error)
{
    /* Static, since lookups may still be running on their threads when the process ends. */
    static struct server server;
    if (!set_up(&server, message, error))
        return false;
    g_autofree char *trust_file = NULL;
    if (proxy_policy_is_limited(server.policy) &&
        !(trust_file = publish_authority(&server, json_get_string(message, "home"), error)))
        return false;

    event_add(event_new(server.base, PROXY_CONTROL_FD, EV_READ | EV_PERSIST, on_control, &server),
              NULL);
    event_base_dispatch(server.base);
    if (trust_file)
        unlink(trust_file);
    return true;
}

int main(void)
{
    struct stat control;
    if (fstat(PROXY_CONTROL_FD, &control) < 0 || !S_ISSOCK(control.st_mode)) {
        fputs("permatrix-proxy is started by permatrix; see 'permatrix proxy --help'\n", stderr);
        return 2;
    }
    system_close_from(PROXY_CONTROL_FD + 1);
    signal(SIGPIPE, SIG_IGN);
    system_forgo_privileges();

    g_autoptr(json_t) message = control_receive(PROXY_CONTROL_FD, NULL);
    g_autoptr(GError) error = NULL;
    if (!message || serve(message, &error))
        return 0;
    control_send(PROXY_CONTROL_FD, json_pack("{ss}", "error", error->message), -1);
    return 1;
}
