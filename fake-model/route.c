#include "fake-model/route.h"

struct routing {
    const json_t *script;
    GHashTable *counts;
    const model_request *request;
    const struct model_listener *listener;
    model_answer answer;
};

void model_answer_clear(model_answer *answer)
{
    g_free(answer->surprise);
    g_free(answer->made_text);
}

static size_t *count_of(const struct routing *routing, const json_t *table)
{
    if (!g_hash_table_contains(routing->counts, table))
        g_hash_table_insert(routing->counts, (json_t *)table, g_new0(size_t, 1));
    return g_hash_table_lookup(routing->counts, table);
}

static bool side_matches(const json_t *side, const model_request *request,
                         const struct evkeyvalq *headers)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(side, "header"), name, value) {
        if (g_strcmp0(evhttp_find_header(headers, name), json_string_value(value)) != 0)
            return false;
    }
    const char *says = json_get_string(side, "says");
    const char *offers = json_get_string(side, "offers");
    return (!offers || json_object_get(request->tools, offers)) &&
           (!says || model_request_says(request, UTTERANCE_SYSTEM, says) ||
            model_request_says(request, UTTERANCE_USER, says));
}

/* Counted from 1; 0 for none. */
static size_t find_side(const json_t *sides, const model_request *request,
                        const struct evkeyvalq *headers)
{
    if (request->steps_taken && request->side && request->side <= json_array_size(sides))
        return request->side;
    for (size_t i = 0; i < json_array_size(sides); i++) {
        if (side_matches(json_array_get(sides, i), request, headers))
            return i + 1;
    }
    return 0;
}

/* Takes the cause, which is a surprise if the script has no aside. */
static void set_aside(struct routing *routing, char *cause)
{
    model_answer *answer = &routing->answer;
    *answer = (model_answer){ .conversation = MODEL_ASIDE,
                              .reply.text = json_get_string(routing->script, "aside") };
    if (!answer->reply.text)
        answer->surprise = g_steal_pointer(&cause);
    g_free(cause);
}

/* Sets the request aside unless it offers every tool that the step or reply calls. */
static bool require_tools(struct routing *routing, const json_t *step)
{
    const model_request *request = routing->request;
    size_t i;
    json_t *call;
    json_array_foreach (json_object_get(step, "calls"), i, call) {
        const char *tool = json_get_string(call, "name");
        if (json_object_get(request->tools, tool) ||
            json_is_true(json_object_get(call, "unoffered")))
            continue;
        g_auto(GStrv) names = json_to_strv(request->offered);
        g_autofree char *offered = g_strjoinv(", ", names);
        if (*names && routing->listener->unoffered)
            routing->listener->unoffered(routing->listener->data, tool);
        set_aside(routing, g_strdup_printf("the script is to call '%s', but the request offers %s; "
                                           "set 'aside' to answer such requests, or 'unoffered = "
                                           "true' to make the call all the same",
                                           tool, *names ? offered : "no tools"));
        return false;
    }
    return true;
}

static void choose_reply(struct routing *routing, const json_t *side)
{
    model_answer *answer = &routing->answer;
    const json_t *replies = json_object_get(side, "replies");
    size_t *given = count_of(routing, side);
    const json_t *reply = json_array_get(replies, MIN(*given, json_array_size(replies) - 1));
    if (!require_tools(routing, reply))
        return;
    ++*given;
    if (routing->listener->replied)
        routing->listener->replied(routing->listener->data, answer->conversation, reply);
    if (json_array_size(reply) == 2) {
        answer->reply.preface = json_string_value(json_array_get(reply, 0));
        reply = json_array_get(reply, 1);
    }
    answer->reply.calls = json_object_get(reply, "calls");
    if (answer->reply.calls)
        answer->reply.text = json_get_string(reply, "text");
    else if (json_is_integer(reply))
        answer->fault = reply;
    else
        answer->reply.text = answer->made_text = model_content_text(reply);
}

static void report_results(const struct model_listener *listener, const model_request *request)
{
    for (size_t i = 0; listener->told && i < request->history->len; i++) {
        const struct utterance *result = model_request_at(request, i);
        if (result->kind < UTTERANCE_RESULT)
            continue;
        g_autofree char *text =
            g_strconcat(result->kind == UTTERANCE_FAILURE ? "error: " : "", result->text, NULL);
        listener->told(listener->data, result->call_id ? result->call_id : "", text);
    }
}

static void choose_step(struct routing *routing, const json_t *conversation)
{
    const model_request *request = routing->request;
    model_answer *answer = &routing->answer;
    const json_t *steps = json_object_get(conversation, "step");
    size_t place = model_request_place(request, steps);
    const json_t *step = json_array_get(steps, place);
    /* A client as plain as curl defines no tools, and still wants to see the script's calls. */
    bool is_main = conversation == routing->script;
    if ((!is_main || json_array_size(request->offered)) && !require_tools(routing, step))
        return;

    report_results(routing->listener, request);
    const char *expected = json_get_string(step, "expect");
    answer->reply.step = place + 1;
    answer->reply.text =
        step ? json_get_string(step, "text") : json_get_string(conversation, "afterwards");
    if (!step && !answer->reply.text) {
        answer->surprise =
            g_strdup_printf("the conversation has gone past the %s's last step, "
                            "number %zu; add a [[%s]], or set 'afterwards'",
                            is_main ? "script" : "side", place, is_main ? "step" : "side.step");
    } else if (expected && !model_request_mentions(request, expected)) {
        answer->surprise = g_strdup_printf("step %zu expects \"%s\", which is in nothing that the "
                                           "client has sent since the model last spoke",
                                           place + 1, expected);
    } else if (step) {
        /* Once the step has got through, its faults wait for the next conversation. */
        size_t *given = count_of(routing, step);
        answer->fault = json_array_get(json_object_get(step, "faults"), *given);
        *given = answer->fault ? *given + 1 : 0;
        answer->reply.calls = json_object_get(step, "calls");
    }
}

model_answer route_request(const json_t *script, GHashTable *counts, const model_request *request,
                           const struct evkeyvalq *headers, const struct model_listener *listener)
{
    const json_t *sides = json_object_get(script, "side");
    size_t number = find_side(sides, request, headers);
    const json_t *side = number ? json_array_get(sides, number - 1) : NULL;
    const char *opening = json_get_string(script, "opening");
    struct routing routing = { script,
                               counts,
                               request,
                               listener,
                               { .conversation = side ? json_get_string(side, "name") : MODEL_MAIN,
                                 .reply.side = number } };
    if (json_array_size(json_object_get(side, "replies")))
        choose_reply(&routing, side);
    else if (side)
        choose_step(&routing, side);
    else if (opening && !request->steps_taken &&
             !model_request_says(request, UTTERANCE_USER, opening))
        set_aside(&routing, g_strdup_printf("no user message holds the opening, \"%s\"; add a "
                                            "[[side]] for this request, or set 'aside'",
                                            opening));
    else if (json_object_get(script, "aside") && !json_array_size(request->offered))
        set_aside(&routing, NULL);
    else
        choose_step(&routing, script);
    return routing.answer;
}
