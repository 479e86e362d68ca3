#include "sandbox/proxy/server/supervisor.h"

#include "sandbox/proxy/control.h"

/* With only the first block told, this keeps the socket from ever filling up and blocking. */
enum {
    MAX_OPEN_QUESTIONS = 64
};

struct question {
    unsigned id;
    struct destination destination;
    const char *protocol;
    GQueue waiters;
};

struct supervisor {
    int control;
    GPtrArray *questions;
    unsigned last_id;
    bool told_block;
};

struct supervisor *supervisor_new(int control)
{
    struct supervisor *supervisor = g_new0(struct supervisor, 1);
    supervisor->control = control;
    supervisor->questions = g_ptr_array_new();
    return supervisor;
}

static void tell(const struct supervisor *supervisor, const struct connection *connection,
                 const char *key, json_t *value)
{
    const struct destination *destination = &connection->destination;
    control_send(supervisor->control,
                 json_pack("{so ss si ss}", key, value, "host", destination->host.name, "port",
                           destination->port, "protocol", connection_protocol(connection)),
                 -1);
}

GQueue *supervisor_ask(struct supervisor *supervisor, const struct connection *connection)
{
    const char *protocol = connection_protocol(connection);
    for (guint i = 0; i < supervisor->questions->len; i++) {
        struct question *open = supervisor->questions->pdata[i];
        if (g_str_equal(open->protocol, protocol) &&
            destination_equal(&open->destination, &connection->destination))
            return &open->waiters;
    }
    if (supervisor->questions->len == MAX_OPEN_QUESTIONS)
        return NULL;
    struct question *question = g_new(struct question, 1);
    *question =
        (struct question){ ++supervisor->last_id, connection->destination, protocol, G_QUEUE_INIT };
    g_ptr_array_add(supervisor->questions, question);
    tell(supervisor, connection, "ask", json_integer(question->id));
    return &question->waiters;
}

static struct question *take_question(struct supervisor *supervisor, unsigned id)
{
    for (guint i = 0; i < supervisor->questions->len; i++)
        if (((struct question *)supervisor->questions->pdata[i])->id == id)
            return g_ptr_array_remove_index(supervisor->questions, i);
    return NULL;
}

void supervisor_answered(struct supervisor *supervisor, unsigned id, bool allow)
{
    g_autofree struct question *question = take_question(supervisor, id);
    while (question && question->waiters.head) {
        struct connection *connection = question->waiters.head->data;
        connection->approved = allow;
        connection_resume(connection);
    }
}

void supervisor_tell_block(struct supervisor *supervisor, const struct connection *connection,
                           const char *why)
{
    if (!supervisor->told_block)
        tell(supervisor, connection, "blocked", json_string(why));
    supervisor->told_block = true;
}
