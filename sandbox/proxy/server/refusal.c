/*
 * Every way of saying no, and the log. A line holds a normalised host and fixed words, never a
 * path or a header, which may be secret and could steer a terminal.
 */
#include "sandbox/proxy/server/connection.h"

#include <stdio.h>
#include <string.h>

#include "sandbox/proxy/server/supervisor.h"

#define LOG(format, ...) fprintf(stderr, "permatrix-proxy: " format "\n", __VA_ARGS__)

static const struct block {
    const char *reason, *header, *source, *message;
} BLOCKS[] = {
    [PROXY_DENIED] = { "denied", "blocked-by-denylist", "baseline_policy",
                       "The sandbox's deny list covers this host." },
    [PROXY_LOCAL] = { "not_allowed_local", "blocked-by-allowlist", "baseline_policy",
                      "This host is local or private, or its name does not resolve." },
    [PROXY_UNLISTED] = { "not_allowed", "blocked-by-allowlist", "baseline_policy",
                         "The sandbox's allow list does not cover this host." },
    [PROXY_METHOD] = { "method_not_allowed", "blocked-by-method-policy", "mode_guard",
                       "Limited mode passes only GET, HEAD and OPTIONS." },
    [PROXY_OPAQUE] = { "mitm_required", "blocked-by-mitm-required", "mode_guard",
                       "Limited mode cannot inspect this connection." },
};

#define PLAIN_TEXT "Content-Type: text/plain\r\n"

static char *format_response(const char *status, const char *fields, const char *body,
                             bool head_only)
{
    return g_strdup_printf("HTTP/1.1 %s\r\n%sContent-Length: %zu\r\nConnection: close\r\n\r\n%s%s",
                           status, fields, strlen(body) + 1, head_only ? "" : body,
                           head_only ? "" : "\n");
}

static const char *request_method(const struct connection *connection)
{
    return connection->request ? http_reader_head(connection->request)->method : NULL;
}

static enum step answer(struct connection *connection, enum socks_reply reply, const char *status,
                        const char *fields, const char *body)
{
    if (connection->errand == ERRAND_SOCKS) {
        socks_reply(connection, reply);
    } else {
        bool head_only = g_strcmp0(request_method(connection), "HEAD") == 0;
        g_autofree char *response = format_response(status, fields, body, head_only);
        stream_send(connection->client, response, strlen(response));
    }
    return connection_finish(connection);
}

static void append_json(GString *body, const struct connection *connection,
                        const struct block *block)
{
    const struct destination *destination = &connection->destination;
    g_autoptr(json_t) object = json_pack(
        "{ss ss ss ss ss ss si ss}", "status", "blocked", "host", destination->host.name, "reason",
        block->reason, "decision", "deny", "source", block->source, "protocol",
        connection_protocol(connection), "port", destination->port, "message", block->message);
    json_append(body, object);
}

enum step refuse_by_policy(struct connection *connection, enum proxy_verdict verdict)
{
    const struct block *block = &BLOCKS[verdict];
    LOG("blocked host=%s port=%u protocol=%s method=%s reason=%s",
        connection->destination.host.name, connection->destination.port,
        connection_protocol(connection), request_method(connection) ?: "CONNECT", block->reason);
    if (connection->server->supervisor)
        supervisor_tell_block(connection->server->supervisor, connection, block->message);

    bool as_json = connection->errand == ERRAND_REQUEST;
    g_autoptr(GString) body = g_string_new(as_json ? "" : block->message);
    if (as_json)
        append_json(body, connection, block);
    g_autofree char *fields =
        g_strconcat(as_json ? "Content-Type: application/json\r\n" : PLAIN_TEXT,
                    "x-proxy-error: ", block->header, "\r\n", NULL);
    return answer(connection, SOCKS_NOT_ALLOWED, "403 Forbidden", fields, body->str);
}

enum step refuse_malformed(struct connection *connection, const char *cause)
{
    LOG("bad request: %s", cause);
    g_autofree char *body = g_strconcat("Bad request: ", cause, NULL);
    return answer(connection, SOCKS_FAILED, "400 Bad Request", PLAIN_TEXT, body);
}

enum step refuse_slow(struct connection *connection)
{
    return answer(connection, SOCKS_FAILED, "408 Request Timeout", PLAIN_TEXT,
                  "The request took too long to arrive.");
}

enum step refuse_origin(struct connection *connection, const char *cause)
{
    g_autofree char *body = g_strdup_printf("%s port %u: %s", connection->destination.host.name,
                                            connection->destination.port, cause);
    return answer(connection, SOCKS_UNREACHABLE, "502 Bad Gateway", PLAIN_TEXT, body);
}

enum step refuse_silent_origin(struct connection *connection)
{
    return refuse_origin(connection, "it did not answer in time");
}

void refuse_crowded(const struct server *server, int fd, enum errand errand)
{
    if (errand == ERRAND_SOCKS)
        return;
    g_autofree char *body =
        g_strdup_printf("The proxy is at its limit of %u connections.", server->max_connections);
    g_autofree char *response = format_response("503 Service Unavailable", PLAIN_TEXT, body, false);
    send(fd, response, strlen(response), MSG_NOSIGNAL);
}
