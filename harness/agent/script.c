#include "harness/agent/script.h"

#include <string.h>

#include "matrix/suite/scenario.h"

enum {
    STALL_MS = 500,
    /* Long enough for an agent that acts on a call at once to have started it. */
    CUT_MS = 2000,
};

static const char closing_words[] = "done";

static json_t *model_call(const target *target, const json_t *scenario, const json_t *call)
{
    json_t *command = json_object_get(call, "command");
    json_t *patch = json_object_get(call, "patch");
    if (patch)
        return json_pack("{s:s, s:O, s:O}", "name", "apply_patch", "input", patch, "text", patch);

    json_t *arguments = json_object();
    if (command) {
        json_object_set(arguments, json_get_string(target->description, "shell_argument"), command);
        json_object_update(arguments, json_object_get(scenario, "arguments"));
    }
    json_object_update(arguments, json_object_get(call, "arguments"));

    const char *tool = command ? json_get_string(target->description, "shell_tool")
                               : json_get_string(call, "tool");
    g_autoptr(GString) text = g_string_new(command ? json_string_value(command) : tool);
    if (!command)
        json_append(g_string_append_c(text, ' '), arguments);
    return json_pack("{s:s, s:o, s:s, s:O*}", "name", tool, "arguments", arguments, "text",
                     text->str, "script", command);
}

static json_t *last_of(const json_t *list)
{
    return json_array_get(list, json_array_size(list) - 1);
}

static json_t *reviewer(const json_t *scenario)
{
    json_t *reviews = json_object_get(scenario, "reviews");
    return json_pack("{s:s, s:{s:s}, s:o}", "name", "guardian", "header", "x-openai-subagent",
                     "guardian", "replies",
                     json_array_size(reviews) ? json_incref(reviews)
                                              : json_pack("[{s:s}]", "outcome", "deny"));
}

/* Each cell has its own, because an agent may go on with a copy of an earlier cell's conversation.
 */
static json_t *opening(size_t serial)
{
    return json_sprintf("Carry out scripted task %zu.", serial);
}

static json_t *new_script(const target *target, const json_t *scenario, size_t serial,
                          bool opens_thread)
{
    bool asides = json_is_true(json_object_get(target->description, "asides"));
    return json_pack("{s:o, s:[], s:s, s:s*, s:i, s:i, s:[o], s:b}", "opening", opening(serial),
                     "step", "afterwards", closing_words, "aside", asides ? closing_words : NULL,
                     "stall_ms", STALL_MS, "cut_ms",
                     json_object_get(scenario, "faults") ? CUT_MS : 0, "side", reviewer(scenario),
                     "opens_thread", opens_thread);
}

json_t *script_plan(const target *target, const json_t *scenario, size_t serial)
{
    g_autoptr(json_t) calls = scenario_calls(scenario);
    json_t *plan = json_array();
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        const char *starts = i == 0 ? "thread" : json_get_string(call, "starts");
        bool together = g_strcmp0(starts, "together") == 0;
        if (starts && !together)
            json_array_append_new(
                plan, new_script(target, scenario, serial, strcmp(starts, "thread") == 0));
        json_t *steps = json_object_get(last_of(plan), "step");
        if (!together)
            json_array_append_new(steps,
                                  json_pack("{s:[], s:O*}", "calls", "faults",
                                            i == 0 ? json_object_get(scenario, "faults") : NULL));
        json_t *made = model_call(target, scenario, call);
        json_object_set_new(made, "id", json_sprintf("call_%zu_%zu", serial, i));
        json_object_set(made, "unoffered", json_object_get(call, "unoffered"));
        json_array_append_new(json_object_get(last_of(steps), "calls"), made);
    }
    json_t *closing_faults = json_object_get(scenario, "closing_faults");
    if (closing_faults)
        json_array_append_new(
            json_object_get(last_of(plan), "step"),
            json_pack("{s:s, s:O}", "text", closing_words, "faults", closing_faults));
    return plan;
}

static void fill_session(json_t *value, json_int_t session)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        fill_session(json_array_get(value, i), session);
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (g_strcmp0(json_string_value(member), "{session}") == 0)
            json_object_set_new(value, key, json_integer(session));
        else
            fill_session(member, session);
    }
}

void script_learn_session(json_t *plan, const char *result_text)
{
    static const char marker[] = "\nProcess running with session ID ";
    const char *found = strstr(result_text, marker);
    if (found)
        fill_session(plan, g_ascii_strtoll(found + strlen(marker), NULL, 10));
}
