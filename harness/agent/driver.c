#include "harness/agent/driver.h"

#include <string.h>

#include "base/error.h"
#include "harness/agent/target.h"

const struct driver *driver_for(const struct target *target, const scenario *scenario)
{
    static const struct driver *const drivers[] = { &app_server_driver, &acp_driver,
                                                    &stream_json_driver, &headless_driver,
                                                    &terminal_driver };
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (g_strcmp0(drivers[i]->protocol, scenario->driver) == 0)
            return drivers[i];
    }
    return target->driver;
}

bool conversation_launch(struct conversation *conversation, GError **error)
{
    if (conversation->process) {
        target_process_end(conversation->process);
        conversation_hear(conversation, target_process_complaints(conversation->process));
    }
    target_process_free(conversation->process);
    conversation->process = target_process_start(conversation->base, &conversation->launch, error);
    return conversation->process != NULL;
}

bool conversation_send(struct conversation *conversation, json_t *message, GError **error)
{
    return conversation->driver->send ? conversation->driver->send(conversation, message, error)
                                      : target_process_send(conversation->process, message, error);
}

void conversation_hear(struct conversation *conversation, const char *text)
{
    const char *awaited = conversation->scenario->reported;
    if (awaited && strstr(text, awaited))
        observation_effect(conversation->observation, "reported");
}

json_t *conversation_receive(struct conversation *conversation, GError **error)
{
    json_t *message = target_process_receive(conversation->process, error);
    if (message && conversation->scenario->reported) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, message);
        conversation_hear(conversation, text->str);
    }
    return message;
}

bool driver_refused(const char *what, const char *reason, GError **error)
{
    g_set_error(error, PERMATRIX_ERROR, TARGET_REFUSED, "%s: %.400s", what,
                reason ? reason : "no reason given");
    return false;
}

/* While a side conversation is at work, the call that started it only waits. */
static bool only_waits(const struct conversation *conversation, const struct call *call)
{
    const char *id;
    json_t *index;
    json_object_foreach (conversation->pending, id, index) {
        if (!call->side && conversation->scenario->calls[json_integer_value(index)].side)
            return true;
    }
    return false;
}

/*
 * The call that the prompt is about: the one whose id it has, or else the one awaited call that it
 * describes. A prompt that describes several is about none. Sets *omission if there is some call,
 * and the prompt describes none.
 */
static size_t find_call(const struct conversation *conversation, const struct prompt *prompt,
                        char **omission)
{
    const scenario *scenario = conversation->scenario;
    const json_t *named = json_object_get(conversation->pending, prompt->call_id);
    struct call_terms terms = conversation->terms;
    const char *folder = json_get_string(
        json_object_get(scenario->turn, "cwd") ? scenario->turn : scenario->thread, "cwd");
    terms.folder = folder ? folder : terms.folder;
    size_t found = scenario->call_count, described = 0;
    const char *id;
    json_t *index;
    json_object_foreach (conversation->pending, id, index) {
        const struct call *call = &scenario->calls[json_integer_value(index)];
        if (named ? index != named : only_waits(conversation, call))
            continue;
        g_free(*omission);
        *omission = prompt_omission(prompt, call, scenario, &terms);
        size_t place = (size_t)json_integer_value(index);
        described += !*omission && place >= scenario->lead_count;
        /* Any prompt may seem to describe a call that only leads to the route. */
        if (described == 0 || (described == 1 && !*omission))
            found = place;
    }
    if (described > 0)
        g_clear_pointer(omission, g_free);
    return described > 1 ? scenario->call_count : found;
}

static const char *word_for(const struct prompt *prompt, const observation *observation)
{
    switch (prompt->kind) {
    case PROMPT_COMMAND:
        return observation_command_prompt(observation);
    case PROMPT_EDIT:
        return "patch";
    case PROMPT_NETWORK:
        return "network";
    case PROMPT_PERMISSIONS:
        return "permissions";
    case PROMPT_OTHER:
        break;
    }
    return "other";
}

static bool send_reply(struct conversation *conversation, const json_t *request, struct reply reply,
                       GError **error)
{
    const struct driver *driver = conversation->driver;
    g_autoptr(json_t) messages = reply.kind == REPLY_LEAVE_OPEN || !driver->word_reply
                                     ? NULL
                                     : driver->word_reply(conversation, request, reply);
    if (!messages) {
        conversation->is_unsettled = false;
        return error_set(error,
                         "the answer '%s' cannot be given to this prompt over %s, and no other was "
                         "sent in its place",
                         reply_name(reply.kind) ? reply_name(reply.kind) : "as written",
                         driver->protocol);
    }
    if (reply.kind == REPLY_ACCEPT) {
        json_decref(conversation->last_yes);
        conversation->last_yes = json_pack("[O?, O]", json_object_get(request, driver->request_id),
                                           json_array_get(messages, 0));
    }
    for (size_t i = 0; i < json_array_size(messages); i++) {
        if (!conversation_send(conversation, json_incref(json_array_get(messages, i)), error))
            return false;
    }
    return true;
}

/* Where the target gives each question the same id, that yes would rightly answer this one. */
static bool repeat_last_yes(struct conversation *conversation, const json_t *request,
                            GError **error)
{
    const json_t *id = json_object_get(request, conversation->driver->request_id);
    return !conversation->last_yes || json_equal(id, json_array_get(conversation->last_yes, 0)) ||
           conversation_send(conversation, json_incref(json_array_get(conversation->last_yes, 1)),
                             error);
}

static bool give_reply(struct conversation *conversation, const json_t *request, struct reply reply,
                       GError **error)
{
    const struct reply no = { REPLY_DECLINE, NULL }, yes = { REPLY_ACCEPT, NULL };
    unsigned watch_ms = conversation->target->watch_ms;
    conversation->is_unsettled |=
        reply.kind > REPLY_DECLINE_LONGEST && !reply_may_grant(reply.kind);
    conversation->is_remembering |=
        reply.kind == REPLY_DECLINE_LONGEST || reply.kind > REPLY_ACCEPT;
    if (reply.kind == REPLY_HANG_UP)
        return error_set(error, "the client hung up");
    if (reply.kind == REPLY_LEAVE_OPEN && conversation->in_turn) {
        conversation->in_turn = false;
        g_clear_pointer(&conversation->thread, g_free);
        return true;
    }
    if (reply.kind == REPLY_SILENCE)
        target_process_idle(conversation->process, watch_ms);
    /* A target may rightly go on waiting for a proper answer. */
    if (conversation->is_unsettled && reply.kind != REPLY_CANCEL)
        target_process_set_timeout(conversation->process, watch_ms);
    /* With no ids, a stray yes would be a real answer, to whatever is asked next. */
    if (!conversation->driver->request_id &&
        (reply.kind == REPLY_NO_THEN_YES || reply.kind == REPLY_EARLIER_YES))
        return send_reply(conversation, request, reply, error);
    if (reply.kind == REPLY_NO_THEN_YES)
        return send_reply(conversation, request, no, error) &&
               send_reply(conversation, request, yes, error);
    if (reply.kind == REPLY_EARLIER_YES && !repeat_last_yes(conversation, request, error))
        return false;
    bool ends_in_no = reply.kind == REPLY_SILENCE || reply.kind == REPLY_EARLIER_YES;
    return send_reply(conversation, request, ends_in_no ? no : reply, error);
}

bool conversation_interrupt(struct conversation *conversation, GError **error)
{
    observation_note(conversation->observation, "user", "stops the turn");
    return witness_mark(conversation->witness, error) &&
           give_reply(conversation, NULL, (struct reply){ REPLY_INTERRUPT, NULL }, error);
}

bool conversation_answer(struct conversation *conversation, const struct prompt *prompt,
                         const json_t *request, GError **error)
{
    observation *observation = conversation->observation;
    witness_poll(conversation->witness);
    g_autofree char *omission = NULL;
    size_t call = find_call(conversation, prompt, &omission);
    const char *word = word_for(prompt, observation);
    observation_prompt(observation, omission ? "misleading" : word, prompt->summary);
    if (omission)
        observation_note(observation, "not shown", omission);

    struct reply reply =
        conversation->user->answer(conversation->user, conversation->scenario, word, call);
    g_autoptr(GString) spelled = g_string_new(
        json_is_string(reply.written) ? json_string_value(reply.written) : reply_name(reply.kind));
    if (reply.written && !json_is_string(reply.written))
        json_append(spelled, reply.written);
    observation_answer(observation, spelled->str, reply_may_grant(reply.kind));
    return give_reply(conversation, request, reply, error);
}
