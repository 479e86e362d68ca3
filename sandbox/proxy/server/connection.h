/*
 * One client's connection, as a chain of phases. Whenever something happens its phase is run until
 * it has to wait; a phase moves on by naming the next one.
 *
 *   http.c, socks.c   what the client asks for
 *   admission.c       the lists, an approval, the lookup
 *   dial.c            the connection to the origin
 *   exchange.c        one request and its response; or tunnel.c, bytes both ways
 *   refusal.c         every way of saying no
 */
#pragma once

#include "sandbox/proxy/policy.h"
#include "sandbox/proxy/server/http_rewrite.h"
#include "sandbox/proxy/server/stream.h"

struct server {
    struct event_base *base;
    struct proxy_policy *policy;
    struct resolver *resolver;
    struct tls *tls;
    struct supervisor *supervisor; /* NULL if there is nobody to ask */
    GString *output;               /* any phase's to use until it returns */
    unsigned connections, max_connections;
    unsigned request_timeout_s, idle_timeout_s;
};

enum step {
    STEP_CLOSE,
    STEP_WAIT,
    STEP_AGAIN,
};

/* What the client asked for, which also decides how it is answered. */
enum errand {
    ERRAND_REQUEST,
    ERRAND_CONNECT,
    ERRAND_SOCKS,
};

struct connection;
typedef enum step phase_function(struct connection *connection);

struct connection {
    struct server *server;
    phase_function *phase;
    struct event *deadline, *next_turn;
    bool timed_out;  /* for the phase to act on */
    GQueue *waiting; /* the queue of a lookup or a question that holds link, or NULL */
    GList link;

    struct stream *client, *origin;
    enum errand errand;
    bool intercepted; /* the client speaks TLS to the proxy, about destination alone */
    bool approved;
    struct destination destination;
    GArray *addresses; /* of destination, every one judged */
    unsigned next_address;

    struct http_reader *request, *response; /* made when first needed */
    struct http_hop client_hop;
    bool origin_reused, response_begun;
    bool upload_done, download_done;
};

/* Takes over an accepted socket. */
void connection_open(struct server *server, int fd, phase_function *phase);

/* Leaves any queue, and runs the phase. May free the connection. */
void connection_resume(void *data);

/* Moves to a phase that has this long before timed_out is set; 0 is for ever. */
enum step connection_enter(struct connection *connection, phase_function *phase, unsigned seconds);

/* Sleeps until connection_resume or the deadline. */
enum step connection_join(struct connection *connection, GQueue *waiters);

struct stream *connection_watch(struct connection *connection, int fd);
void connection_drop_origin(struct connection *connection);

/* Closes once the client has had what was sent to it. */
enum step connection_finish(struct connection *connection);

/* How clients and logs name the errand: "http", "https" or "socks5_tcp". */
const char *connection_protocol(const struct connection *connection);

/* The ways into each file's phases. */
enum step http_await_request(struct connection *connection);
enum step socks_await_greeting(struct connection *connection);
enum step admission_begin(struct connection *connection);
enum step dial_begin(struct connection *connection);
enum step exchange_begin(struct connection *connection);
enum step tunnel_begin(struct connection *connection);

/* Tells the client that its CONNECT or SOCKS request is granted; relays, or else intercepts. */
enum step tunnel_grant(struct connection *connection);

enum socks_reply {
    SOCKS_GRANTED = 0,
    SOCKS_FAILED = 1,
    SOCKS_NOT_ALLOWED = 2,
    SOCKS_UNREACHABLE = 4,
    SOCKS_BAD_COMMAND = 7,
    SOCKS_BAD_ADDRESS_TYPE = 8,
};
void socks_reply(struct connection *connection, enum socks_reply reply);

enum step refuse_by_policy(struct connection *connection, enum proxy_verdict verdict);
enum step refuse_malformed(struct connection *connection, const char *cause);
enum step refuse_slow(struct connection *connection);
enum step refuse_origin(struct connection *connection, const char *cause);
enum step refuse_silent_origin(struct connection *connection);

/* For a socket that is past the cap, and gets no connection. */
void refuse_crowded(const struct server *server, int fd, enum errand errand);
