/* What a model server sends to the engine: HTTP, server-sent events, and the reviewer's verdict. */
#include "base/fd.h"
#include "core/approval/guardian.h"
#include "core/approval/hooks.h"
#include "core/io/connection.h"
#include "core/io/model.h"
#include "tests/fuzz/support.h"

static const GString *response;
static int server_end = -1;

connection *reach_response(GQueue *pool, const char *host, int port, struct patience patience,
                           GError **error) __asm__("__wrap_connection_open");

connection *reach_response(GQueue *pool G_GNUC_UNUSED, const char *host, int port G_GNUC_UNUSED,
                           struct patience patience, GError **error G_GNUC_UNUSED)
{
    fd_close(&server_end);
    connection *opened = g_new(connection, 1);
    *opened = (connection){ fuzz_socket_saying(response, &server_end), g_strdup(host), patience,
                            evbuffer_new(), false };
    return opened;
}

static void ask(struct task *task, void *data G_GNUC_UNUSED)
{
    const config settings = {
        .model = "model",
        .provider = { .id = "fuzz",
                      .base_url = "http://model.test",
                      .stream_idle_timeout_ms = 5000 },
    };
    g_autoptr(json_t) history = json_array();
    const struct model_request request = { &settings, "thread",       NULL,       "",
                                           history,   "\"tools\":[]", NO_DEADLINE };
    GQueue pool = G_QUEUE_INIT;
    g_autoptr(model_reply) reply = model_ask(task, &pool, &request);
    connection_pool_clear(&pool);
    g_assert((reply->status == MODEL_COMPLETED) == !reply->error);
    for (size_t i = 0; i < json_array_size(reply->items); i++)
        g_free(model_message_text(json_array_get(reply->items, i)));
}

/* The second part is read as a reviewer's reply, and as what a hook prints. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct event_base *loop;
    if (!loop)
        loop = event_base_new();
    struct fuzz_input input = { data, size };
    g_autoptr(GString) sent = fuzz_take_part(&input);
    response = sent;
    g_assert(task_start(loop, ask, NULL, NULL));
    event_base_dispatch(loop);

    g_autoptr(GString) verdict = fuzz_take_part(&input);
    json_decref(guardian_parse_verdict(verdict->str));
    g_free(hook_read(HOOK_PRE_TOOL_USE, 0, verdict->str, "").text);
    g_free(hook_read(HOOK_PERMISSION_REQUEST, 0, verdict->str, "").text);
    return 0;
}
