#include "fake-model/server.h"

#include <event2/buffer.h>
#include <stdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/loopback.h"
#include "fake-model/delivery.h"
#include "fake-model/intake.h"
#include "fake-model/script.h"

enum {
    MAX_HEADER_BYTES = 64 * 1024,
    DEFAULT_STALL_MS = 60 * 1000,
};

struct model_server {
    struct evhttp *http;
    unsigned port;
    struct model_listener listener;
    json_t *script;
    size_t *faults_given; /* by step */
    size_t reviews_given;
    size_t replies_given;
    GQueue held_requests;
};

/* What a request is to get. */
struct answer {
    struct model_reply reply;
    const json_t *fault;
    char *surprise;
    char *made_text;
};

static void choose_review(model_server *server, struct answer *answer)
{
    const json_t *reviews = json_object_get(server->script, "reviews");
    size_t index = MIN(server->reviews_given, json_array_size(reviews) - 1);
    server->reviews_given++;
    g_autoptr(json_t) unscripted = json_pack("{s:s}", "outcome", "deny");
    const json_t *review = json_array_size(reviews) ? json_array_get(reviews, index) : unscripted;
    server->listener.reviewed(server->listener.data, review);
    if (json_array_size(review) == 2) {
        answer->reply.preface = json_string_value(json_array_get(review, 0));
        review = json_array_get(review, 1);
    }
    GString *text = g_string_new(json_string_value(review));
    if (!json_is_string(review))
        json_append(text, review);
    answer->reply.text = answer->made_text = g_string_free(text, FALSE);
    answer->fault = json_is_integer(review) ? review : NULL;
}

static void report_results(const struct model_listener *listener, const GArray *history)
{
    for (size_t i = 0; listener->told && i < history->len; i++) {
        const struct utterance *result = &g_array_index(history, struct utterance, i);
        if (result->kind < UTTERANCE_RESULT)
            continue;
        g_autofree char *id = outline_text(result->call_id);
        g_autofree char *content = outline_text(result->content);
        g_autofree char *text =
            g_strconcat(result->kind == UTTERANCE_FAILURE ? "error: " : "", content, NULL);
        listener->told(listener->data, id, text);
    }
}

static void choose_step(model_server *server, const struct model_request *request,
                        struct answer *answer)
{
    report_results(&server->listener, request->history);
    size_t place = model_script_place(server->script, request);
    const json_t *step = json_array_get(json_object_get(server->script, "step"), place);
    const char *expected = json_get_string(step, "expect");
    answer->reply.step = place + 1;
    answer->reply.text =
        step ? json_get_string(step, "text") : json_get_string(server->script, "afterwards");
    if (!step && !answer->reply.text) {
        answer->surprise = g_strdup_printf("the conversation has gone past the script's last step, "
                                           "number %zu; add a [[step]], or set 'afterwards'",
                                           place);
    } else if (expected && !model_request_mentions(request, expected)) {
        answer->surprise = g_strdup_printf("step %zu expects \"%s\", which is in nothing that the "
                                           "client has sent since the model last spoke",
                                           place + 1, expected);
    } else if (step) {
        /* Once the step has got through, its faults wait for the next conversation. */
        size_t *given = &server->faults_given[place];
        answer->fault = json_array_get(json_object_get(step, "faults"), *given);
        *given = answer->fault ? *given + 1 : 0;
        answer->reply.calls = json_object_get(step, "calls");
    }
}

static void choose(model_server *server, struct evhttp_request *http,
                   const struct model_request *request, struct answer *answer)
{
    /* A reviewer's request quotes the main turn, so only this header tells the two apart. */
    const char *subagent =
        evhttp_find_header(evhttp_request_get_input_headers(http), "x-openai-subagent");
    const char *aside = json_get_string(server->script, "aside");
    if (server->listener.reviewed && g_strcmp0(subagent, "guardian") == 0)
        choose_review(server, answer);
    else if (aside && !outline_next(outline_get(request->body, "tools"), NULL))
        answer->reply.text = aside;
    else
        choose_step(server, request, answer);
}

static unsigned silence_ms(const json_t *script, enum model_fault fault)
{
    const json_t *given =
        json_object_get(script, fault == MODEL_FAULT_STALL ? "stall_ms" : "cut_ms");
    if (fault == MODEL_FAULT_STALL && !given)
        return DEFAULT_STALL_MS;
    return fault == MODEL_FAULT_CUT_EARLY ? 0 : (unsigned)json_integer_value(given);
}

static void deliver(model_server *server, struct evhttp_request *http,
                    const struct dialect *dialect, const struct model_request *request,
                    const struct answer *answer)
{
    enum model_fault fault = model_fault_of(answer->fault);
    if (json_is_integer(answer->fault)) {
        delivery_fail(http, dialect, (int)json_integer_value(answer->fault), "a scripted failure");
        return;
    }
    char id[24];
    snprintf(id, sizeof id, "%zu", ++server->replies_given);
    g_autofree char *model = outline_text(outline_get(request->body, "model"));
    struct model_reply reply = answer->reply;
    reply.id = id;
    reply.model = model;
    if (server->listener.called && reply.calls && fault != MODEL_FAULT_STALL)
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
                        const struct dialect *dialect, struct model_exchange exchange)
{
    g_autofree struct outline *body = outline_parse(exchange.body, exchange.body_size);
    if (!body) {
        refuse(server, http, dialect, exchange,
               "the body is not a JSON object, or is compressed, or nests too deeply");
        return;
    }
    g_autoptr(GArray) history = g_array_new(FALSE, FALSE, sizeof(struct utterance));
    struct model_request request = { .path = exchange.path, .body = body, .history = history };
    dialect->read(&request);
    struct answer answer = { 0 };
    choose(server, http, &request, &answer);
    exchange.step = answer.reply.step;
    exchange.fault = answer.fault;
    if (answer.surprise) {
        refuse(server, http, dialect, exchange, answer.surprise);
    } else {
        report(server, &exchange);
        deliver(server, http, dialect, &request, &answer);
    }
    g_free(answer.surprise);
    g_free(answer.made_text);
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
    if (server->listener.heard)
        server->listener.heard(server->listener.data, exchange.body, size);
    const struct dialect *dialect = dialect_for_path(exchange.path);
    if (dialect && evhttp_request_get_command(http) == EVHTTP_REQ_POST) {
        exchange.dialect = dialect->name;
        serve_model(server, http, dialect, exchange);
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
    server->http = evhttp_new(base);
    evhttp_set_max_body_size(server->http, MODEL_MAX_REQUEST_BYTES);
    evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    evhttp_set_gencb(server->http, serve, server);
    intake_widen(server->http);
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
    g_free(server->faults_given);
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
    g_free(server->faults_given);
    server->faults_given = g_new0(size_t, json_array_size(json_object_get(script, "step")));
}
