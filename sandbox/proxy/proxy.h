/*
 * Starting the network proxy, which is a program of its own beside this one. A proxy serves the
 * listeners that it is handed and nobody else holds them, so when it ends the network is off. It
 * ends with proxy_free, and with this process. Blocks are logged on this process's stderr.
 *
 * What a client is told:
 *
 *   Case                                   HTTP         CONNECT    SOCKS5 reply
 *   ------------------------------------   ----------   --------   ------------
 *   Blocked                                403, JSON    403,       2
 *                                                       text
 *   Malformed, ambiguous or oversized; a   400          400        1
 *    Host that disagrees with the target
 *   Too slow                               408          408        Closed
 *   The origin fails, or its certificate   502, with    502        4
 *    does                                  the cause
 *   Too many connections                   503          503        Closed
 *
 * A block's JSON has `status`, `host`, `reason`, `decision`, `source`, `protocol`, `port` and
 * `message`. No line of the log holds a path or a header.
 *
 * A head may have 64 KiB and 256 fields. Past 64 open questions, further unlisted hosts are
 * blocked. When one side of a tunnel resets it, the other side is reset too.
 *
 * Where Codex 0.177.4 differs:
 *
 *   Codex                                                   permatrix
 *   -----------------------------------------------------   ---------------------------------------
 *   Asks about a host only if requirements.toml has         Asks wherever the policy allows
 *    [experimental_network]                                 questions about the sandbox
 *   Asks even with sandbox_approval = false                 Blocks
 *   An allowing network_rule takes a host off the           The deny wins
 *    profile's deny list
 *   Passes a method override in limited mode                Blocks it
 *   After a block inside TLS the command runs on            It ends, as after any block
 *   Takes a request to the proxy whose target has no host   400
 */
#pragma once

#include "base/json.h"
#include "sandbox/sandbox.h"

enum {
    PROXY_DEFAULT_MAX_CONNECTIONS = 4096,
    PROXY_DEFAULT_REQUEST_TIMEOUT_S = 30,
    PROXY_DEFAULT_IDLE_TIMEOUT_S = 900,
};

struct proxy_options {
    const json_t *settings;     /* [permissions.NAME.network]; NULL allows nothing */
    const char *const *allowed; /* more patterns, as from network_rules; either may be NULL */
    const char *const *denied;
    const char *home; /* limited mode publishes its certificate under HOME/proxy */
    bool supervised;  /* the caller reads proxy_next_event, and answers for unlisted hosts */
    unsigned max_connections, request_timeout_s, idle_timeout_s; /* 0 is the default */
};

struct proxy;

struct proxy *proxy_start(const struct proxy_options *options, GError **error);
void proxy_free(struct proxy *proxy);
typedef struct proxy network_proxy;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(network_proxy, proxy_free)

/*
 * sandbox_spawn for a profile with NETWORK_PROXY: adds the proxy and trust variables, lets the
 * command read the certificate, and hands the sandbox's listeners to the proxy. With NULL for
 * the proxy it is just sandbox_spawn.
 */
struct sandbox_process *proxy_spawn(struct proxy *proxy, const struct sandbox_backend *backend,
                                    const struct profile *profile,
                                    const struct sandbox_request *request, GError **error);

enum proxy_service {
    PROXY_HTTP,
    PROXY_SOCKS,
};

/* Takes over a listening socket. */
bool proxy_serve(struct proxy *proxy, enum proxy_service service, int listener, GError **error);

bool proxy_offers_socks(const struct proxy *proxy);

/* The certificate that clients must trust; NULL unless the mode is limited. */
const char *proxy_trust_file(const struct proxy *proxy);

/* envp with what a client needs. The addresses are HOST:PORT; socks may be NULL. */
GStrv proxy_environment(const struct proxy *proxy, const char *const *envp, const char *http,
                        const char *socks);

/* Readable when there is an event, and once the proxy has ended. Borrowed. */
int proxy_fd(const struct proxy *proxy);

struct proxy_event {
    unsigned question; /* to be answered with proxy_answer; 0 for a block, which is only news */
    char *message;     /* of a block: why, in a sentence. Only the first block is told */
    char *host;
    char *protocol; /* "http", "https" or "socks5_tcp" */
    uint16_t port;
};

/* Blocks unless the descriptor is readable. NULL once the proxy has ended. */
struct proxy_event *proxy_next_event(struct proxy *proxy);
void proxy_event_free(struct proxy_event *event);
typedef struct proxy_event proxy_event;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proxy_event, proxy_event_free)

/* Decides the connections that wait on this question; a later one asks again. */
void proxy_answer(struct proxy *proxy, unsigned question, bool allow);
