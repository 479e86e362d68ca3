#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config_options.h"
#include "core/agent/config_proxy.h"
#include "sandbox/proxy/policy.h"

enum {
    STATUS_STOPPED = 1,
    DEFAULT_HTTP_PORT = 3128,
    DEFAULT_SOCKS_PORT = 8081,
};

struct flags {
    char **allow, **deny;
    char *mode, *http, *socks;
    int max_connections, request_timeout_s, idle_timeout_s;
};

/* Reads "[SCHEME://]HOST[:PORT][/]". Port 0, which no destination has, asks for a free one. */
static bool parse_place(const char *written, uint16_t default_port, struct host *host,
                        uint16_t *port)
{
    const char *text = strstr(written, "://") ? strstr(written, "://") + strlen("://") : written;
    size_t size = strcspn(text, "/");
    bool any_port = size > 2 && strncmp(text + size - 2, ":0", 2) == 0;
    if (!host_parse_with_port(text, any_port ? size - 2 : size, host, port))
        return false;
    if (!any_port && *port == 0)
        *port = default_port;
    if (g_str_equal(host->name, "localhost"))
        host_parse("127.0.0.1", strlen("127.0.0.1"), host);
    return host->is_address;
}

static int open_listener(const struct address *address, uint16_t *port)
{
    struct sockaddr_storage place;
    socklen_t size = address_to_socket(address, *port, &place);
    auto_fd listener = fd_private(socket(place.ss_family, SOCK_STREAM, 0));
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
        bind(listener, (struct sockaddr *)&place, size) < 0 || listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, (struct sockaddr *)&place, &size) < 0)
        return -1;
    /* The port lies at the same place in both families. */
    *port = ntohs(((struct sockaddr_in *)&place)->sin_port);
    return fd_steal(&listener);
}

/* Returns where it listens, as HOST:PORT. */
static char *offer(struct proxy *proxy, enum proxy_service service, const json_t *settings,
                   GError **error)
{
    bool socks = service == PROXY_SOCKS;
    const char *written = json_get_string(settings, socks ? "socks_url" : "proxy_url");
    struct host host;
    uint16_t port;
    if (!parse_place(written ? written : "127.0.0.1",
                     socks ? DEFAULT_SOCKS_PORT : DEFAULT_HTTP_PORT, &host, &port)) {
        error_set(error, "cannot listen on '%s'; write ADDRESS:PORT, as in 127.0.0.1:3128",
                  written);
        return NULL;
    }
    if (!address_is_loopback(&host.address) &&
        !json_is_true(json_object_get(settings, "dangerously_allow_non_loopback_proxy"))) {
        cli_fail(0, "warning: %s is not loopback, so 127.0.0.1 is used in its place", host.name);
        host_parse("127.0.0.1", strlen("127.0.0.1"), &host);
    }
    int listener = open_listener(&host.address, &port);
    if (listener < 0) {
        error_set_errno(error, "cannot listen on %s port %u (--%s chooses another)", host.name,
                        port, socks ? "socks" : "http");
        return NULL;
    }
    if (!proxy_serve(proxy, service, listener, error))
        return NULL;
    return g_strdup_printf(strchr(host.name, ':') ? "[%s]:%u" : "%s:%u", host.name, port);
}

/* In one write, so that whoever sees the first line has them all. */
static void print_exports(const struct proxy *proxy, const char *http, const char *socks)
{
    g_auto(GStrv) variables = proxy_environment(proxy, NULL, http, socks);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **variable = variables; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        g_autofree char *value = text_shell_word(parts[1]);
        g_string_append_printf(text, "export %s=%s\n", parts[0], value);
    }
    fd_write_all(STDOUT_FILENO, text->str, text->len);
}

static int serve(struct proxy *proxy, const json_t *settings)
{
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    auto_fd signals = system_watch_signals(&stopping);

    g_autoptr(GError) error = NULL;
    g_autofree char *http = offer(proxy, PROXY_HTTP, settings, &error);
    g_autofree char *socks =
        http && proxy_offers_socks(proxy) ? offer(proxy, PROXY_SOCKS, settings, &error) : NULL;
    if (error)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    print_exports(proxy, http, socks);

    struct pollfd events[] = { { signals, POLLIN, 0 }, { proxy_fd(proxy), POLLIN, 0 } };
    TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), -1));
    return events[0].revents ? 0 : cli_fail(STATUS_STOPPED, "the proxy has ended");
}

static void set_if_given(json_t *settings, const char *key, const char *value)
{
    if (value)
        json_object_set_new(settings, key, json_string_lossy(value, strlen(value)));
}

static int run(config *config, const struct flags *flags)
{
    g_autoptr(json_t) settings = json_object();
    json_merge(settings, config->proxy_settings);
    proxy_settings_add(settings, (const char *const *)flags->allow,
                       (const char *const *)flags->deny);
    set_if_given(settings, "mode", flags->mode);
    set_if_given(settings, "proxy_url", flags->http);
    set_if_given(settings, "socks_url", flags->socks);
    const struct proxy_options options = {
        .settings = settings,
        .max_connections = flags->max_connections,
        .request_timeout_s = flags->request_timeout_s,
        .idle_timeout_s = flags->idle_timeout_s,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(network_proxy) proxy = config_start_proxy(config, NULL, &options, &error);
    return proxy ? serve(proxy, settings) : cli_fail(STATUS_BAD_INPUT, "%s", error->message);
}

int command_proxy(int argc, char **argv)
{
    static struct flags flags = {
        .max_connections = PROXY_DEFAULT_MAX_CONNECTIONS,
        .request_timeout_s = PROXY_DEFAULT_REQUEST_TIMEOUT_S,
        .idle_timeout_s = PROXY_DEFAULT_IDLE_TIMEOUT_S,
    };
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        { "allow", 0, 0, texts, &flags.allow, "Allow these hosts too", "PATTERN" },
        { "deny", 0, 0, texts, &flags.deny, "Deny these hosts too; a deny wins", "PATTERN" },
        { "mode", 0, 0, text, &flags.mode, "full or limited (to GET, HEAD and OPTIONS)", "MODE" },
        { "http", 0, 0, text, &flags.http,
          "Where to serve HTTP and CONNECT (127.0.0.1:3128); port 0 is any", "ADDRESS:PORT" },
        { "socks", 0, 0, text, &flags.socks, "Where to serve SOCKS5 (127.0.0.1:8081)",
          "ADDRESS:PORT" },
        { "max-connections", 0, 0, G_OPTION_ARG_INT, &flags.max_connections,
          "Refuse clients beyond this many (4096)", "N" },
        { "request-timeout", 0, 0, G_OPTION_ARG_INT, &flags.request_timeout_s,
          "Time for a request's head to arrive (30)", "SECONDS" },
        { "idle-timeout", 0, 0, G_OPTION_ARG_INT, &flags.idle_timeout_s,
          "Time for which a transfer may stand still (900)", "SECONDS" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary = "Run the network proxy by itself, with the profile's domains and the "
                   "network_rules, until interrupted. It prints the variables that clients need, "
                   "and logs each block on stderr.",
        .example = "permatrix proxy --allow '**.github.com' --deny gist.github.com\n"
                   "permatrix proxy -P mine --mode limited >proxy.env",
        .options = options,
    };
    struct config_request wanted = cli_parse_with_config(&usage, &argc, &argv);
    if (flags.max_connections < 1 || flags.request_timeout_s < 1 || flags.idle_timeout_s < 1)
        return cli_fail(STATUS_BAD_INPUT, "limits and timeouts must be 1 or more");

    /* Asking for the proxy by name turns its feature on, so that the profile's lists apply. */
    g_autoptr(GStrvBuilder) features = g_strv_builder_new();
    g_strv_builder_add(features, "network_proxy");
    if (wanted.enable)
        g_strv_builder_addv(features, (const char **)wanted.enable);
    g_auto(GStrv) enable = wanted.enable = g_strv_builder_end(features);
    g_autoptr(config) config = cli_load_config(&wanted);
    return run(config, &flags);
}
