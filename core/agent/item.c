#include "core/agent/item.h"

item *item_new(const struct turn *turn, const char *type, const char *id, json_t *fields)
{
    json_object_set_new(fields, "type", json_string(type));
    json_object_set_new(fields, "id", json_string(id));
    item *made = g_new0(item, 1);
    made->fields = fields;
    made->address = approval_address(&turn->approvals, json_object());
    made->client = turn->thread->engine->client;
    return made;
}

static void notify(const item *item, const char *method, json_t *params)
{
    json_object_update(params, item->address);
    rpc_notify(item->client, method, params);
}

void item_start(item *item)
{
    if (!item->started)
        notify(item, "item/started",
               json_pack("{sO sI}", "item", item->fields, "startedAtMs", rpc_now_ms()));
    item->started = true;
}

void item_notify(const item *item, const char *method, json_t *params)
{
    json_object_set(params, "itemId", json_object_get(item->fields, "id"));
    notify(item, method, params);
}

void item_complete(item *item, const char *status)
{
    item_start(item);
    if (status)
        json_object_set_new(item->fields, "status", json_string(status));
    notify(item, "item/completed",
           json_pack("{sO sI}", "item", item->fields, "completedAtMs", rpc_now_ms()));
}

void item_refuse(item *item, const answer *answer)
{
    item_complete(item, answer->kind == ANSWER_UNUSABLE ? "failed" : "declined");
}

void item_free(item *item)
{
    if (!item)
        return;
    json_decref(item->fields);
    json_decref(item->address);
    g_free(item);
}
