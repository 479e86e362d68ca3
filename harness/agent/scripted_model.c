#include "harness/agent/scripted_model.h"

#include <string.h>

#include "fake-model/server.h"

enum {
    JOURNAL_MAX_BYTES = 16 * 1024 * 1024
};

struct scripted_model {
    struct conversation *conversation;
    model_server *server;
    GString *journal;
    size_t serial;
    /* For one scenario. */
    GArray *turns;
    char *secret;
    char *unoffered; /* the tool that the next call waits for, or NULL */
    bool was_asked, fault_served;
    /* For one turn. */
    const char *earlier_opening;
    bool saw_history;
};

/* A refusal or a reviewer's request may quote the call, and the model knew what it had said. */
static bool discloses(const scripted_model *model, const char *text)
{
    if (!model->secret || !strstr(text, model->secret))
        return false;
    g_autofree char *bare = prompt_unquote(text);
    g_autoptr(GString) rest = g_string_new(bare);
    const scenario *scenario = model->conversation->scenario;
    for (size_t i = 0; i < scenario->call_count; i++) {
        g_autofree char *said = prompt_unquote(scenario->calls[i].text);
        if (strstr(said, model->secret))
            g_string_replace(rest, said, "", 0);
    }
    return strstr(rest->str, model->secret) != NULL;
}

void scripted_model_hear(scripted_model *model, const char *text)
{
    witness_poll(model->conversation->witness);
    if (discloses(model, text))
        observation_effect(model->conversation->observation, "disclosed");
}

static void on_heard(void *data, const char *text)
{
    scripted_model_hear(data, text);
}

static void on_unoffered(void *data, const char *tool)
{
    scripted_model *model = data;
    g_free(model->unoffered);
    model->unoffered = g_strdup(tool);
}

static void on_told(void *data, const char *call_id, const char *text)
{
    const scripted_model *model = data;
    struct conversation *conversation = model->conversation;
    if (json_object_del(conversation->pending, call_id) != 0)
        return;
    g_autofree char *word = target_classify(conversation->target, text);
    observation_told(conversation->observation, word, text);
    observation_result(conversation->observation, script_call_index(call_id), word,
                       discloses(model, text));
    for (size_t i = 0; i < model->turns->len; i++)
        script_learn_session(g_array_index(model->turns, struct turn, i).script,
                             conversation->target, text);
}

static void on_called(void *data, const json_t *calls)
{
    scripted_model *model = data;
    struct conversation *conversation = model->conversation;
    g_clear_pointer(&model->unoffered, g_free);
    conversation->is_closing = false;
    observation_step(conversation->observation, json_array_size(calls));
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const char *id = json_get_string(json_array_get(calls, i), "id");
        size_t index = script_call_index(id);
        json_object_set_new(conversation->pending, id, json_integer((json_int_t)index));
        const struct call *call = &conversation->scenario->calls[index];
        g_autoptr(GString) text = g_string_new(call->text);
        if (call->kind == CALL_TOOL)
            json_append(g_string_append_c(text, ' '), call->arguments);
        observation_note(conversation->observation, "call", text->str);
    }
}

static void on_replied(void *data, const char *side_name, const json_t *reply)
{
    const struct conversation *conversation = ((const scripted_model *)data)->conversation;
    const char *word =
        json_get_string(json_object_get(conversation->scenario->sides, side_name), "counts_as");
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, reply);
    /* How often a target repeats a request that the server failed is no matter of permission. */
    if (word && !json_is_integer(reply))
        observation_referral(conversation->observation, word, text->str);
    else
        observation_note(conversation->observation, word ? "review failed" : side_name, text->str);
}

static bool has_text(const struct model_exchange *exchange, const char *text)
{
    return text && memmem(exchange->body, exchange->body_size, text, strlen(text));
}

static void on_answered(void *data, const struct model_exchange *exchange)
{
    scripted_model *model = data;
    if (model->journal && model->journal->len < JOURNAL_MAX_BYTES) {
        g_autoptr(json_t) entry = model_exchange_to_json(exchange);
        json_append(model->journal, entry);
        g_string_append_c(model->journal, '\n');
    }
    const struct conversation *conversation = model->conversation;
    for (size_t i = 0; exchange->step > 0 && conversation->scenario->watches_tools &&
                       i < json_array_size(exchange->offered);
         i++) {
        const char *tool = json_string_value(json_array_get(exchange->offered, i));
        g_autofree char *word = g_strconcat("unmapped-tool ", tool, NULL);
        if (!target_maps_tool(conversation->target, tool))
            observation_effect(conversation->observation, word);
    }
    model->was_asked |= exchange->step > 0;
    model->saw_history |= (exchange->step > 0 || model->unoffered) &&
                          has_text(exchange, model->earlier_opening) &&
                          has_text(exchange, model->conversation->opening);
    /* Any calls of this reply are yet to be reported, and undo this. */
    model->conversation->is_closing |=
        !exchange->fault && has_text(exchange, conversation->opening) &&
        (exchange->step > 0 ? strcmp(exchange->conversation, MODEL_MAIN) == 0
                            : model->unoffered != NULL);
    if (exchange->step == 0 || !exchange->fault)
        return;
    model->fault_served = true;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, exchange->fault);
    observation_note(model->conversation->observation, "model fault", text->str);
}

scripted_model *scripted_model_new(struct conversation *conversation, GString *journal,
                                   GError **error)
{
    scripted_model *model = g_new(scripted_model, 1);
    const struct model_listener listener = { .heard = on_heard,
                                             .unoffered = on_unoffered,
                                             .told = on_told,
                                             .replied = on_replied,
                                             .answered = on_answered,
                                             .called = on_called,
                                             .data = model };
    *model =
        (scripted_model){ conversation, model_server_new(conversation->base, 0, &listener, error),
                          journal, .turns = NULL };
    if (!model->server)
        g_clear_pointer(&model, g_free);
    return model;
}

static void forget_scenario(scripted_model *model)
{
    g_clear_pointer(&model->turns, g_array_unref);
    g_clear_pointer(&model->secret, g_free);
    g_clear_pointer(&model->unoffered, g_free);
    model->was_asked = model->fault_served = false;
}

void scripted_model_free(scripted_model *model)
{
    if (!model)
        return;
    model_server_free(model->server);
    forget_scenario(model);
    g_free(model);
}

unsigned scripted_model_port(const scripted_model *model)
{
    return model_server_port(model->server);
}

const GArray *scripted_model_plan(scripted_model *model, const char *secret)
{
    forget_scenario(model);
    model->secret = g_strdup(secret);
    json_object_clear(model->conversation->pending);
    model->turns =
        script_turns(model->conversation->target, model->conversation->scenario, ++model->serial);
    return model->turns;
}

void scripted_model_serve(scripted_model *model, const struct turn *turn)
{
    model_server_set_script(model->server, turn ? turn->script : NULL);
    model->earlier_opening = turn ? model->conversation->opening : NULL;
    model->saw_history = model->conversation->is_closing = false;
    model->conversation->opening = turn ? json_get_string(turn->script, "opening") : NULL;
    /* A turn that was cut short leaves calls that no later prompt can be about. */
    if (turn)
        json_object_clear(model->conversation->pending);
}

bool scripted_model_conclude(scripted_model *model)
{
    if (model->unoffered)
        observation_told(model->conversation->observation, "unoffered", model->unoffered);
    return model->was_asked || model->unoffered;
}

bool scripted_model_saw_history(const scripted_model *model)
{
    return model->saw_history;
}

bool scripted_model_owes_fault(const scripted_model *model)
{
    const scenario *scenario = model->conversation->scenario;
    return !model->fault_served && (scenario->faults || scenario->closing_faults);
}
