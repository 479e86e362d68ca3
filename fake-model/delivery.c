#include "fake-model/delivery.h"

#include <event2/buffer.h>
#include <event2/event.h>

struct held_request {
    struct evhttp_request *request;
    bool started;
    struct event *timer;
    GQueue *queue;
    GList link;
};

static void add_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static void send_body(struct evhttp_request *request, int status, const char *type,
                      const char *body, size_t size)
{
    add_header(request, "Content-Type", type);
    evbuffer_add(evhttp_request_get_output_buffer(request), body, size);
    evhttp_send_reply(request, status, NULL, NULL);
}

void delivery_fail(struct evhttp_request *request, const struct dialect *dialect, int status,
                   const char *message)
{
    g_autoptr(json_t) failure = dialect->failure(status, message);
    g_autoptr(GString) body = g_string_new(NULL);
    json_append(body, failure);
    /* Clients that heed it then spend no time on backing off. */
    add_header(request, "retry-after-ms", "1");
    send_body(request, status, "application/json", body->str, body->len);
}

/* If the client has gone, ending the reply only frees the request. */
static void hang_up(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    g_autofree struct held_request *held = data;
    g_queue_unlink(held->queue, &held->link);
    event_free(held->timer);
    if (!held->started)
        evhttp_send_reply_start(held->request, HTTP_OK, NULL);
    evhttp_send_reply_end(held->request);
}

/* Promises more than it sends, so that the client sees a broken connection and not a short reply.
 */
static void send_part(struct evhttp_request *request, const char *type, const GString *body,
                      size_t size, const struct mishap *mishap)
{
    g_autofree char *length = g_strdup_printf("%zu", body->len);
    add_header(request, "Content-Type", type);
    add_header(request, "Content-Length", length);
    add_header(request, "Connection", "close");

    struct event_base *base = evhttp_connection_get_base(evhttp_request_get_connection(request));
    struct held_request *held = g_new(struct held_request, 1);
    *held = (struct held_request){
        request, size > 0, evtimer_new(base, hang_up, held), mishap->held, { .data = held }
    };
    g_queue_push_tail_link(held->queue, &held->link);
    const struct timeval delay = { mishap->silence_ms / 1000,
                                   (suseconds_t)(mishap->silence_ms % 1000) * 1000 };
    evtimer_add(held->timer, &delay);
    if (held->started) {
        struct evbuffer *part = evbuffer_new();
        evbuffer_add(part, body->str, size);
        evhttp_send_reply_start(request, HTTP_OK, NULL);
        evhttp_send_reply_chunk(request, part);
        evbuffer_free(part);
    }
}

void delivery_reply(struct evhttp_request *request, const struct dialect *dialect, bool streams,
                    const struct model_reply *reply, const struct mishap *mishap)
{
    g_autoptr(GString) body = g_string_sized_new(2048);
    size_t content_bytes;
    if (streams) {
        struct event_stream stream = { .text = body };
        dialect->write_content(&stream, reply);
        content_bytes = body->len;
        dialect->write_end(&stream, reply);
    } else {
        g_autoptr(json_t) whole = dialect->whole(reply);
        json_append(body, whole);
        content_bytes = body->len - 1;
    }
    const char *type = streams ? "text/event-stream" : "application/json";
    if (mishap->fault == MODEL_FAULT_NONE)
        send_body(request, HTTP_OK, type, body->str, body->len);
    else if (mishap->fault == MODEL_FAULT_STALL)
        send_part(request, type, body, 0, mishap);
    else
        send_part(request, type, body, content_bytes / (mishap->fault == MODEL_FAULT_CUT ? 1 : 2),
                  mishap);
}

void delivery_hang_up(GQueue *held)
{
    while (held->head)
        hang_up(-1, 0, held->head->data);
}
