#include "fake-model/server.h"

#include <event2/buffer.h>
#include <event2/http.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/loopback.h"
#include "fake-model/dialect.h"

enum {
    MAX_HEADER_BYTES = 64 * 1024
};

static const struct dialect *const dialects[] = { &responses_dialect };

struct model_server {
    struct evhttp *http;
    unsigned port;
    struct model_listener listener;
    json_t *script;
    size_t reviews_given;
};

static void send_body(struct evhttp_request *request, int status, const char *type,
                      const GString *body)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
    evbuffer_add(evhttp_request_get_output_buffer(request), body->str, body->len);
    evhttp_send_reply(request, status, NULL, NULL);
}

static void send_error(struct evhttp_request *request, int status, const char *message)
{
    g_autoptr(json_t) object = json_pack("{s:{s:s}}", "error", "message", message);
    g_autoptr(GString) body = g_string_new(NULL);
    json_append(body, object);
    send_body(request, status, "application/json", body);
}

static void answer_review(model_server *server, const struct dialect *dialect,
                          struct evhttp_request *request)
{
    const json_t *reviews = json_object_get(server->script, "reviews");
    size_t index = MIN(server->reviews_given, json_array_size(reviews) - 1);
    server->reviews_given++;
    g_autoptr(json_t) unscripted = json_pack("{s:s}", "outcome", "deny");
    const json_t *reply = json_array_size(reviews) ? json_array_get(reviews, index) : unscripted;
    server->listener.reviewed(server->listener.data, reply);
    if (json_is_integer(reply)) {
        send_error(request, (int)json_integer_value(reply), "a scripted failure");
        return;
    }
    g_autoptr(GString) text = g_string_new(json_string_value(reply));
    if (!json_is_string(reply))
        json_append(text, reply);
    g_autoptr(GString) stream = g_string_new(NULL);
    dialect->write_text(stream, text->str);
    send_body(request, HTTP_OK, "text/event-stream", stream);
}

static const json_t *next_step(const json_t *script, const json_t *results)
{
    const json_t *steps = json_object_get(script, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        for (size_t j = 0; j < json_array_size(step); j++) {
            if (!json_object_get(results, json_get_string(json_array_get(step, j), "id")))
                return step;
        }
    }
    return NULL;
}

static void answer_turn(const model_server *server, const struct dialect *dialect,
                        struct evhttp_request *request, const json_t *body)
{
    const struct model_listener *listener = &server->listener;
    g_autoptr(json_t) results = dialect->results(body);
    const char *call_id;
    json_t *text;
    json_object_foreach (results, call_id, text)
        listener->told(listener->data, call_id, json_string_value(text));

    const json_t *step = next_step(server->script, results);
    g_autoptr(GString) stream = g_string_new(NULL);
    if (step) {
        listener->called(listener->data, step);
        dialect->write_calls(stream, step);
    } else {
        dialect->write_text(stream, "done");
    }
    send_body(request, HTTP_OK, "text/event-stream", stream);
}

static const struct dialect *dialect_of(struct evhttp_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    for (size_t i = 0; path && i < G_N_ELEMENTS(dialects); i++) {
        if (g_str_has_suffix(path, dialects[i]->path_suffix))
            return dialects[i];
    }
    return NULL;
}

static void answer(struct evhttp_request *request, void *data)
{
    model_server *server = data;
    const struct dialect *dialect = dialect_of(request);
    if (!dialect || evhttp_request_get_command(request) != EVHTTP_REQ_POST) {
        send_error(request, HTTP_NOTFOUND, "this server answers only POST /v1/responses");
        return;
    }
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    size_t size = evbuffer_get_length(input);
    const char *text = size ? (const char *)evbuffer_pullup(input, -1) : "";
    server->listener.heard(server->listener.data, text, size);

    /* A reviewer's request quotes the main turn, so only this header tells the two apart. */
    const char *subagent =
        evhttp_find_header(evhttp_request_get_input_headers(request), "x-openai-subagent");
    g_autoptr(json_t) body = json_loadb(text, size, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(body))
        send_error(request, HTTP_BADREQUEST, "the body is not a JSON object");
    else if (g_strcmp0(subagent, "guardian") == 0)
        answer_review(server, dialect, request);
    else
        answer_turn(server, dialect, request, body);
}

model_server *model_server_new(struct event_base *base, const struct model_listener *listener,
                               GError **error)
{
    g_autoptr(model_server) server = g_new0(model_server, 1);
    server->listener = *listener;
    server->http = evhttp_new(base);
    evhttp_set_max_body_size(server->http, MODEL_MAX_REQUEST_BYTES);
    evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    evhttp_set_gencb(server->http, answer, server);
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
    evhttp_free(server->http);
    json_decref(server->script);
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
    server->reviews_given = 0;
}
