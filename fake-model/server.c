#include "fake-model/server.h"

#include <event2/buffer.h>
#include <stdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/loopback.h"
#include "fake-model/delivery.h"
#include "fake-model/hearing.h"
#include "fake-model/route.h"

enum {
    MAX_HEADER_BYTES = 64 * 1024,
    DEFAULT_STALL_MS = 60 * 1000,
};

struct model_server {
    struct evhttp *http;
    unsigned port;
    struct model_listener listener;
    json_t *script;
    GHashTable *counts; /* see route_request */
    GHashTable *said;   /* see hearing.h; kept from script to script, as histories are */
    size_t replies_given;
    GQueue held_requests;
};

static unsigned silence_ms(const json_t *script, enum model_fault fault)
{
    const json_t *given =
        json_object_get(script, fault == MODEL_FAULT_STALL ? "stall_ms" : "cut_ms");
    if (fault == MODEL_FAULT_STALL && !given)
        return DEFAULT_STALL_MS;
    return fault == MODEL_FAULT_CUT_EARLY ? 0 : (unsigned)json_integer_value(given);
}

static void deliver(model_server *server, struct evhttp_request *http,
                    const struct dialect *dialect, const model_request *request,
                    const model_answer *answer)
{
    enum model_fault fault = model_fault_of(answer->fault);
    if (json_is_integer(answer->fault)) {
        delivery_fail(http, dialect, (int)json_integer_value(answer->fault), "a scripted failure");
        return;
    }
    char id[24];
    snprintf(id, sizeof id, "%zu", ++server->replies_given);
    const char *model = json_get_string(request->body, "model");
    struct model_reply reply = answer->reply;
    reply.id = id;
    reply.model = model ? model : "";
    reply.tools = request->tools;
    if (server->listener.heard)
        hearing_remember(server->said, &reply);
    if (server->listener.called && reply.step && reply.calls && fault != MODEL_FAULT_STALL)
        server->listener.called(server->listener.data, reply.calls);
    const struct mishap mishap = { fault, silence_ms(server->script, fault),
                                   &server->held_requests };
    delivery_reply(http, dialect, request->streams, &reply, &mishap);
}

static void report(const model_server *server, const struct model_exchange *exchange)
{
    if (server->listener.answered)
        server->listener.answered(server->listener.data, exchange);
}

static void refuse(const model_server *server, struct evhttp_request *http,
                   const struct dialect *dialect, struct model_exchange exchange, const char *cause)
{
    exchange.surprise = cause;
    report(server, &exchange);
    g_autofree char *message = g_strconcat("permatrix fake-model: ", cause, NULL);
    delivery_fail(http, dialect ? dialect : &responses_dialect,
                  dialect ? HTTP_BADREQUEST : HTTP_NOTFOUND, message);
}

static void serve_model(model_server *server, struct evhttp_request *http,
                        const struct dialect *dialect, const model_request *request,
                        struct model_exchange exchange)
{
    g_auto(model_answer) answer =
        route_request(server->script, server->counts, request,
                      evhttp_request_get_input_headers(http), &server->listener);
    exchange.conversation = answer.conversation;
    exchange.offered = request->offered;
    exchange.step = answer.reply.step;
    exchange.fault = answer.fault;
    if (answer.surprise) {
        refuse(server, http, dialect, exchange, answer.surprise);
    } else {
        report(server, &exchange);
        deliver(server, http, dialect, request, &answer);
    }
}

static void hear(const model_server *server, struct evhttp_request *http,
                 const model_request *request, const struct model_exchange *exchange)
{
    if (!server->listener.heard)
        return;
    g_autoptr(GString) text = g_string_sized_new(exchange->body_size);
    hearing_add_head(text, evhttp_request_get_uri(http), evhttp_request_get_input_headers(http));
    if (request)
        hearing_add_body(text, request->body, server->said);
    else
        hearing_add_bytes(text, exchange->body, exchange->body_size);
    server->listener.heard(server->listener.data, text->str);
}

static void serve(struct evhttp_request *http, void *data)
{
    model_server *server = data;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(http));
    struct evbuffer *input = evhttp_request_get_input_buffer(http);
    size_t size = evbuffer_get_length(input);
    struct model_exchange exchange = { .path = path ? path : "",
                                       .body = size ? (const char *)evbuffer_pullup(input, -1) : "",
                                       .body_size = size };
    const struct dialect *dialect = evhttp_request_get_command(http) == EVHTTP_REQ_POST
                                        ? dialect_for_path(exchange.path)
                                        : NULL;
    exchange.dialect = dialect ? dialect->name : NULL;
    g_autoptr(model_request) request =
        dialect ? model_request_new(exchange.path, exchange.body, size) : NULL;
    hear(server, http, request, &exchange);
    if (request) {
        dialect->read(request);
        serve_model(server, http, dialect, request, exchange);
    } else if (dialect) {
        refuse(server, http, dialect, exchange,
               "the body is not a JSON object, or is compressed, or nests too deeply");
    } else {
        refuse(server, http, NULL, exchange,
               "only POST is served, to a path that ends in /responses, /messages, "
               "/chat/completions, :generateContent or :streamGenerateContent");
    }
}

model_server *model_server_new(struct event_base *base, unsigned port,
                               const struct model_listener *listener, GError **error)
{
    g_autoptr(model_server) server = g_new0(model_server, 1);
    server->listener = *listener;
    server->port = port;
    server->counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    server->said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    server->http = evhttp_new(base);
    evhttp_set_max_body_size(server->http, MODEL_MAX_REQUEST_BYTES);
    evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    evhttp_set_gencb(server->http, serve, server);
    auto_fd fd = loopback_listen(&server->port, error);
    if (fd < 0)
        return NULL;
    if (evhttp_accept_socket(server->http, fd) != 0) {
        error_set(error, "cannot serve HTTP on port %u", server->port);
        return NULL;
    }
    fd_steal(&fd);
    return g_steal_pointer(&server);
}

void model_server_free(model_server *server)
{
    if (!server)
        return;
    delivery_hang_up(&server->held_requests);
    evhttp_free(server->http);
    json_decref(server->script);
    g_hash_table_unref(server->counts);
    g_hash_table_unref(server->said);
    g_free(server);
}

unsigned model_server_port(const model_server *server)
{
    return server->port;
}

void model_server_set_script(model_server *server, json_t *script)
{
    json_incref(script);
    json_decref(server->script);
    server->script = script;
    g_hash_table_remove_all(server->counts);
}

json_t *model_exchange_to_json(const struct model_exchange *exchange)
{
    json_t *request = json_loadb(exchange->body, exchange->body_size, JSON_ALLOW_NUL, NULL);
    return json_pack("{s:o, s:s?, s:s?, s:O?, s:o?, s:O?, s:s?, s:o}", "path",
                     json_string_lossy(exchange->path, strlen(exchange->path)), "dialect",
                     exchange->dialect, "conversation", exchange->conversation, "offered",
                     exchange->offered, "step",
                     exchange->step ? json_integer((json_int_t)exchange->step) : NULL, "fault",
                     exchange->fault, "error", exchange->surprise, "request",
                     request ? request : json_string_lossy(exchange->body, exchange->body_size));
}
