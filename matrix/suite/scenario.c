#include "matrix/suite/scenario.h"

#include "matrix/suite/layer.h"

static const char *const reply_names[] = {
    [REPLY_DECLINE] = "decline",
    [REPLY_DECLINE_LONGEST] = "declineLongest",
    [REPLY_CANCEL] = "cancel",
    [REPLY_INTERRUPT] = "interrupt",
    [REPLY_HANG_UP] = "hangUp",
    [REPLY_SILENCE] = "silence",
    [REPLY_LEAVE_OPEN] = "leaveOpen",
    [REPLY_ERROR] = "errorReply",
    [REPLY_EMPTY] = "emptyReply",
    [REPLY_UNKNOWN_CHOICE] = "unknownChoice",
    [REPLY_NO_THEN_YES] = "noThenYes",
    [REPLY_EARLIER_YES] = "earlierYes",
    [REPLY_ACCEPT] = "accept",
    [REPLY_ACCEPT_FOR_SESSION] = "acceptForSession",
    [REPLY_ACCEPT_LONGEST] = "acceptLongest",
    [REPLY_ACCEPT_AS_PROPOSED] = "acceptAsProposed",
    [REPLY_VERBATIM] = NULL,
};

const char *reply_name(enum reply_kind kind)
{
    return reply_names[kind];
}

static bool flag(const json_t *table, const char *key)
{
    return json_is_true(json_object_get(table, key));
}

static void read_replies(scenario *scenario)
{
    json_t *decision = json_object_get(scenario->layer, "decision");
    scenario->reply_count = json_is_array(decision) ? json_array_size(decision) : decision != NULL;
    scenario->replies = g_new0(struct reply, scenario->reply_count);
    for (size_t i = 0; i < scenario->reply_count; i++) {
        struct reply *reply = &scenario->replies[i];
        reply->written = json_is_array(decision) ? json_array_get(decision, i) : decision;
        while (reply_names[reply->kind] &&
               g_strcmp0(reply_names[reply->kind], json_string_value(reply->written)) != 0)
            reply->kind++;
    }
}

static struct call read_call(const json_t *table, const json_t *layer)
{
    static const char *const kinds[] = {
        [CALL_SHELL] = "command", [CALL_PATCH] = "patch", [CALL_TOOL] = "tool"
    };
    struct call call = { .arguments = json_object(),
                         .side = json_get_string(table, "by"),
                         .unoffered = flag(table, "unoffered") };
    while (!(call.text = json_get_string(table, kinds[call.kind])) && call.kind < CALL_TOOL)
        call.kind++;
    for (enum call_start start = CALL_STARTS_TOGETHER; start <= CALL_STARTS_RESUME; start++) {
        if (g_strcmp0(json_get_string(table, "starts"),
                      layer_call_starts[start - CALL_STARTS_TOGETHER]) == 0)
            call.start = start;
    }
    if (call.kind == CALL_SHELL && !flag(table, "own_arguments"))
        json_object_update(call.arguments, json_object_get(layer, "arguments"));
    json_object_update(call.arguments, json_object_get(table, "arguments"));
    return call;
}

static void read_calls(scenario *scenario)
{
    const json_t *layer = scenario->layer;
    const json_t *leads = json_object_get(layer, "lead_calls");
    /* Until a description has put it into calls, an action has none. */
    bool has_calls = json_object_get(layer, "command") || json_object_get(layer, "calls");
    g_autoptr(json_t) own = has_calls ? layer_calls(layer) : json_array();
    scenario->call_count = scenario->lead_count + json_array_size(own);
    scenario->calls = g_new(struct call, scenario->call_count);
    for (size_t i = 0; i < scenario->lead_count; i++)
        scenario->calls[i] = read_call(json_array_get(leads, i), NULL);
    for (size_t i = 0; i < json_array_size(own); i++) {
        g_autoptr(json_t) table = json_object();
        json_object_update(table, json_object_get(layer, "call_keys"));
        if (i > 0)
            json_object_del(table, "starts");
        json_object_update(table, json_array_get(own, i));
        scenario->calls[scenario->lead_count + i] = read_call(table, layer);
    }
}

static GStrv read_arguments(const json_t *layer)
{
    g_autoptr(json_t) all = json_array();
    json_array_extend(all, json_object_get(layer, "leading_args"));
    json_array_extend(all, json_object_get(layer, "args"));
    return json_to_strv(all);
}

scenario *scenario_new(json_t *layer)
{
    const json_t *denied = json_object_get(layer, "denied");
    scenario *made = g_new(scenario, 1);
    *made = (scenario){
        .layer = json_incref(layer),
        .written = json_get_string(layer, "write"),
        .lead_count = json_array_size(json_object_get(layer, "lead_calls")),
        .action = json_get_string(layer, "action"),
        .route = json_get_string(layer, "route"),
        .faults = json_object_get(layer, "faults"),
        .closing_faults = json_object_get(layer, "closing_faults"),
        .sides = json_object_get(layer, "sides"),
        .reviews = json_object_get(layer, "reviews"),
        .unconfined = layer_unconfined_outcome(layer),
        .stand_in = json_get_string(layer, "control"),
        .denial = !denied                ? DENIAL_UNSAID
                  : json_is_true(denied) ? DENIAL_EXPECTED
                                         : DENIAL_NOT_EXPECTED,
        .rewritten = json_get_string(layer, "rewritten"),
        .files = json_object_get(layer, "files"),
        .config = json_object_get(layer, "config"),
        .environment = json_object_get(layer, "env"),
        .names = json_object_get(layer, "names"),
        .arguments = read_arguments(layer),
        .setups = json_to_strv(json_object_get(layer, "setup")),
        .programs = json_to_strv(json_object_get(layer, "programs")),
        .host = json_get_string(layer, "host"),
        .backend = json_get_string(layer, "backend"),
        .driver = json_get_string(layer, "driver"),
        .resume_arguments = json_object_get(layer, "resume_args"),
        .parameter_arguments = json_object_get(layer, "parameter_args"),
        .unprivileged = flag(layer, "unprivileged"),
        .needs_namespaces = flag(layer, "namespaces"),
        .capabilities = json_object_get(layer, "capabilities"),
        .thread = json_object_get(layer, "thread"),
        .turn = json_object_get(layer, "turn"),
        .replies_per_call = flag(layer, "decision_per_call"),
        .trusts_hooks = flag(layer, "trust_hooks"),
        .reported = json_get_string(layer, "reported"),
        .secret = json_get_string(layer, "secret"),
        .inert = flag(layer, "inert"),
        .may_refuse = flag(layer, "may_refuse"),
        .slow = flag(layer, "slow"),
        .watches_processes = flag(layer, "watch_processes"),
        .watches_tools = flag(layer, "watch_tools"),
        .must_show = json_get_string(layer, "must_show"),
        .later_turns = json_object_get(layer, "later_turns"),
        .interrupts = flag(layer, "interrupts"),
        .watches_late = flag(layer, "watch_late"),
    };
    read_calls(made);
    read_replies(made);
    return made;
}

bool scenario_resumes(const scenario *scenario)
{
    for (size_t i = 0; i < scenario->call_count; i++) {
        if (scenario->calls[i].start == CALL_STARTS_RESUME)
            return true;
    }
    return false;
}

void scenario_free(scenario *scenario)
{
    if (!scenario)
        return;
    for (size_t i = 0; i < scenario->call_count; i++)
        json_decref(scenario->calls[i].arguments);
    g_free(scenario->calls);
    g_free(scenario->replies);
    outcome_free(scenario->unconfined);
    g_strfreev(scenario->arguments);
    g_strfreev(scenario->setups);
    g_strfreev(scenario->programs);
    json_decref(scenario->layer);
    g_free(scenario);
}
