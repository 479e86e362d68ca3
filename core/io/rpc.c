#include "core/io/rpc.h"

#include <errno.h>
#include <event2/buffer.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    /* Past this no request is read and no turn goes on, until the client has read some. */
    MAX_QUEUED_BYTES = 8 * 1024 * 1024,
    LAST_WRITE_PATIENCE_MS = 2000,
};

struct rpc {
    struct rpc_listener listener;
    struct event *readable, *writable;
    GString *line;
    bool skipping_line; /* it is too long, and has been refused */
    bool closed;
    struct evbuffer *queue;
    json_t *muted;
    json_int_t next_id;
    GList *pending; /* of struct pending */
};

/* A request of ours. It lives on the stack of the task that waits for it. */
struct pending {
    json_int_t id;
    struct task *task;
    json_t *response;
};

void rpc_close(struct rpc *rpc)
{
    if (rpc->closed)
        return;
    rpc->closed = true;
    event_del(rpc->readable);
    rpc->listener.closed(rpc->listener.data);
}

/* A descriptor that polls as writable takes PIPE_BUF bytes without blocking. */
static bool write_some(struct rpc *rpc)
{
    int fd = event_get_fd(rpc->writable);
    if (evbuffer_write_atmost(rpc->queue, fd, PIPE_BUF) >= 0 || errno == EINTR || errno == EAGAIN)
        return true;
    evbuffer_drain(rpc->queue, evbuffer_get_length(rpc->queue));
    return false;
}

static bool write_queue(struct rpc *rpc, int patience_ms)
{
    struct pollfd output = { .fd = event_get_fd(rpc->writable), .events = POLLOUT };
    while (evbuffer_get_length(rpc->queue) > 0 && poll(&output, 1, patience_ms) > 0) {
        if (!write_some(rpc))
            return false;
    }
    return true;
}

static bool is_congested(const struct rpc *rpc)
{
    return evbuffer_get_length(rpc->queue) > MAX_QUEUED_BYTES;
}

static void on_writable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct rpc *rpc = data;
    if (!write_queue(rpc, 0))
        rpc_close(rpc);
    if (rpc->closed)
        return;
    if (evbuffer_get_length(rpc->queue) > 0)
        event_add(rpc->writable, NULL);
    if (!is_congested(rpc))
        event_add(rpc->readable, NULL);
}

bool rpc_wait_for_room(struct rpc *rpc, struct task *task)
{
    while (is_congested(rpc) &&
           task_wait_for_fd(task, event_get_fd(rpc->writable), EV_WRITE, NO_DEADLINE)) {
    }
    return !task_is_cancelled(task);
}

static void send_message(struct rpc *rpc, json_t *message)
{
    g_autoptr(GString) line = g_string_sized_new(1024);
    json_append(line, message);
    json_decref(message);
    g_string_append_c(line, '\n');
    evbuffer_add(rpc->queue, line->str, line->len);
    event_add(rpc->writable, NULL);
    if (is_congested(rpc))
        event_del(rpc->readable);
}

json_t *rpc_text(const char *text)
{
    return text ? json_string_lossy(text, strlen(text)) : json_null();
}

json_int_t rpc_now_ms(void)
{
    return g_get_real_time() / 1000;
}

void rpc_reply(struct rpc *rpc, json_t *id, json_t *result)
{
    send_message(rpc, json_pack("{sO so}", "id", id, "result", result));
}

void rpc_refuse(struct rpc *rpc, json_t *id, enum rpc_error code, const char *message)
{
    send_message(rpc, json_pack("{sO? s{si so}}", "id", id, "error", "code", code, "message",
                                rpc_text(message)));
}

void rpc_mute(struct rpc *rpc, json_t *methods)
{
    json_decref(rpc->muted);
    rpc->muted = json_incref(methods);
}

void rpc_notify(struct rpc *rpc, const char *method, json_t *params)
{
    for (size_t i = 0; i < json_array_size(rpc->muted); i++) {
        if (g_strcmp0(json_string_value(json_array_get(rpc->muted, i)), method) == 0) {
            json_decref(params);
            return;
        }
    }
    send_message(rpc, json_pack("{ss so}", "method", method, "params", params));
}

json_t *rpc_ask(struct rpc *rpc, struct task *task, const char *method, json_t *params)
{
    struct pending pending = { .id = rpc->next_id++, .task = task };
    json_t *thread_id = json_incref(json_object_get(params, "threadId"));
    send_message(rpc,
                 json_pack("{ss sI so}", "method", method, "id", pending.id, "params", params));

    rpc->pending = g_list_prepend(rpc->pending, &pending);
    while (!pending.response && task_wait(task, NO_DEADLINE)) {
    }
    rpc->pending = g_list_remove(rpc->pending, &pending);
    rpc_notify(rpc, "serverRequest/resolved",
               json_pack("{so? sI}", "threadId", thread_id, "requestId", pending.id));

    g_autoptr(json_t) response = pending.response;
    if (task_is_cancelled(task) || json_object_get(response, "error"))
        return NULL;
    return json_incref(json_object_get(response, "result"));
}

/* A late, repeated or unasked response is dropped. */
static void take_response(struct rpc *rpc, const json_t *id, json_t *response)
{
    for (GList *link = rpc->pending; link && json_is_integer(id); link = link->next) {
        struct pending *pending = link->data;
        if (pending->id == json_integer_value(id) && !pending->response) {
            pending->response = json_incref(response);
            task_wake(pending->task);
        }
    }
}

static void take_request(struct rpc *rpc, json_t *id, const char *method, const json_t *params)
{
    g_autoptr(json_t) none = json_object();
    if (!json_is_integer(id) && !json_is_string(id))
        rpc_refuse(rpc, NULL, RPC_INVALID_REQUEST, "id must be an integer or a string");
    else if (!method)
        rpc_refuse(rpc, id, RPC_INVALID_REQUEST, "method must be a string");
    else if (params && !json_is_null(params) && !json_is_object(params))
        rpc_refuse(rpc, id, RPC_INVALID_REQUEST, "params must be an object");
    else
        rpc->listener.request(rpc->listener.data, id, method,
                              json_is_object(params) ? params : none);
}

static void take_line(struct rpc *rpc, const GString *line)
{
    size_t start = g_str_has_prefix(line->str, "\xef\xbb\xbf") ? 3 : 0;
    start += strspn(line->str + start, " \t\r");
    if (start == line->len)
        return;
    /* With a repeated key, the client and the engine could read two different answers. */
    json_error_t fault;
    g_autoptr(json_t) message = json_loadb(line->str + start, line->len - start,
                                           JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    json_t *id = json_object_get(message, "id");
    const json_t *method = json_object_get(message, "method");
    if (!message) {
        g_autofree char *cause = g_strdup_printf("the line is not JSON: %s", fault.text);
        rpc_refuse(rpc, NULL, RPC_PARSE_ERROR, cause);
    } else if (id && method) {
        take_request(rpc, id, json_string_value(method), json_object_get(message, "params"));
    } else if (id) {
        take_response(rpc, id, message);
    } else if (!method) {
        rpc_refuse(rpc, NULL, RPC_INVALID_REQUEST, "a message is an object with an id or a method");
    }
}

static void extend_line(struct rpc *rpc, const char *bytes, size_t size)
{
    if (rpc->skipping_line)
        return;
    if (rpc->line->len + size <= RPC_MAX_LINE_BYTES) {
        g_string_append_len(rpc->line, bytes, (gssize)size);
        return;
    }
    rpc->skipping_line = true;
    g_autofree char *cause =
        g_strdup_printf("the line is longer than %d bytes, and was skipped", RPC_MAX_LINE_BYTES);
    rpc_refuse(rpc, NULL, RPC_INVALID_REQUEST, cause);
}

static void end_line(struct rpc *rpc)
{
    g_autoptr(GString) line = rpc->line;
    rpc->line = g_string_new(NULL);
    if (!rpc->skipping_line)
        take_line(rpc, line);
    rpc->skipping_line = false;
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct rpc *rpc = data;
    char bytes[READ_BYTES];
    ssize_t size = read(fd, bytes, sizeof bytes);
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    if (size <= 0) {
        end_line(rpc);
        rpc_close(rpc);
        return;
    }
    const char *rest = bytes, *end = bytes + size;
    for (const char *newline; (newline = memchr(rest, '\n', end - rest)); rest = newline + 1) {
        extend_line(rpc, rest, newline - rest);
        end_line(rpc);
    }
    extend_line(rpc, rest, end - rest);
}

struct rpc *rpc_new(struct event_base *loop, int input, int output, struct rpc_listener listener)
{
    struct rpc *rpc = g_new0(struct rpc, 1);
    rpc->listener = listener;
    rpc->line = g_string_new(NULL);
    rpc->queue = evbuffer_new();
    rpc->readable = event_new(loop, input, EV_READ | EV_PERSIST, on_readable, rpc);
    rpc->writable = event_new(loop, output, EV_WRITE, on_writable, rpc);
    event_add(rpc->readable, NULL);
    return rpc;
}

void rpc_free(struct rpc *rpc)
{
    if (!rpc)
        return;
    write_queue(rpc, LAST_WRITE_PATIENCE_MS);
    event_free(rpc->readable);
    event_free(rpc->writable);
    evbuffer_free(rpc->queue);
    g_string_free(rpc->line, TRUE);
    json_decref(rpc->muted);
    g_free(rpc);
}
