/*
 * What a client says to the proxy, and then what each origin answers. The sockets are pairs within
 * this process. Only the allowed hosts may be looked up or dialled, and every connection must end.
 */
#include <signal.h>
#include <string.h>

#include "base/fd.h"
#include "sandbox/proxy/server/connection.h"
#include "sandbox/proxy/server/resolver.h"
#include "sandbox/proxy/server/tls.h"
#include "tests/fuzz/support.h"

#define ALLOWED_NAME "allowed.test"
#define ALLOWED_ADDRESS "11.1.1.1"

enum {
    MAX_LOOP_TURNS = 10000
};

static const GString *origin_says;
static int origin_end = -1;

int open_origin(int family, int type, int protocol) __asm__("__wrap_socket");
int check_dial(int fd, const struct sockaddr *target, socklen_t size) __asm__("__wrap_connect");
GArray *check_lookup(struct resolver *resolver, const char *name,
                     GQueue **waiters) __asm__("__wrap_resolver_find");

int open_origin(int family G_GNUC_UNUSED, int type G_GNUC_UNUSED, int protocol G_GNUC_UNUSED)
{
    fd_close(&origin_end);
    return fuzz_socket_saying(origin_says, &origin_end);
}

int check_dial(int fd G_GNUC_UNUSED, const struct sockaddr *target, socklen_t size G_GNUC_UNUSED)
{
    struct address address = address_from_socket(target);
    address = address_unwrap(&address);
    struct host host;
    host_from_address(&address, &host);
    g_assert_cmpstr(host.name, ==, ALLOWED_ADDRESS);
    return 0;
}

GArray *check_lookup(struct resolver *resolver G_GNUC_UNUSED, const char *name,
                     GQueue **waiters G_GNUC_UNUSED)
{
    g_assert_cmpstr(name, ==, ALLOWED_NAME);
    struct host host;
    host_parse(ALLOWED_ADDRESS, strlen(ALLOWED_ADDRESS), &host);
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof(struct address)), host.address);
}

static struct server make_server(const char *mode)
{
    g_autoptr(json_t) settings = json_pack("{ss s{ss ss}}", "mode", mode, "domains", ALLOWED_NAME,
                                           "allow", ALLOWED_ADDRESS, "allow");
    struct server server = { .base = event_base_new(),
                             .policy = proxy_policy_new(settings, NULL),
                             .tls = tls_new(),
                             .output = g_string_new(NULL),
                             .request_timeout_s = 3600,
                             .idle_timeout_s = 3600 };
    g_autofree char *trust_file =
        tls_make_authority(server.tls, fuzz_write_file("empty", server.output), NULL);
    g_assert(server.policy && trust_file && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    return server;
}

static void discard_all(int fd)
{
    char bytes[4096];
    while (read(fd, bytes, sizeof bytes) > 0) {
    }
}

static void serve(struct server *server, const GString *client_says)
{
    auto_fd client_end = -1;
    connection_open(server, fuzz_socket_saying(client_says, &client_end),
                    client_says->str[0] == '\5' ? socks_await_greeting : http_await_request);
    for (unsigned turn = 0; server->connections > 0; turn++) {
        g_assert(turn < MAX_LOOP_TURNS);
        event_base_loop(server->base, EVLOOP_NONBLOCK);
        discard_all(client_end);
        discard_all(origin_end);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct server full, limited;
    if (!full.base) {
        full = make_server("full");
        limited = make_server("limited");
    }
    struct fuzz_input input = { data, size };
    g_autoptr(GString) request = fuzz_take_part(&input);
    g_autoptr(GString) response = fuzz_take_part(&input);
    origin_says = response;
    serve(&full, request);
    serve(&limited, request);
    return 0;
}
